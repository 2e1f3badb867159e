#include "table/file_set.h"

#include "io/replay.h"
#include "run/messages.h"
#include "run/url.h"
#include "table/detect.h"
#include "table/file_scan.h"
#include "table/partitions.h"
#include <string.h>

enum { LARGEST_KEPT = 64 << 20, DEEPEST_ARCHIVE = 2 };

/* What must be remembered of a file between reads. Local files need none. */
typedef struct {
    WeirInput *waiting; /* opened to see whether it exists */
    Replay *replay;
} Kept;

struct FileSet {
    WeirContext *context;
    const Endpoint *endpoint;
    Storage storage;
    GMutex mutex;
    GArray *entries;
    GHashTable *kept;    /* by URL */
    GHashTable *configs; /* by Manifest */
    WeirBatch *partitions;
    bool listed, has_archive;
    const Manifest *first_format;

    /* For an archive's members. */
    int depth;
    const char *archive_name;
    const WeirArchiveClass *archive_class;
    void *archive;
};

static void kept_free(void *data)
{
    Kept *kept = data;
    weir_input_close(kept->waiting);
    replay_unref(kept->replay);
    g_free(kept);
}

static FileSet *file_set_alloc(WeirContext *context, const Endpoint *endpoint)
{
    FileSet *set = g_new0(FileSet, 1);
    set->context = context;
    set->endpoint = endpoint;
    set->entries = g_array_new(FALSE, FALSE, sizeof(WeirEntry));
    set->kept = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, kept_free);
    set->configs = g_hash_table_new_full(NULL, NULL, NULL, config_free);
    return set;
}

void file_set_free(FileSet *set)
{
    if (!set)
        return;
    g_hash_table_unref(set->kept);
    g_hash_table_unref(set->configs);
    g_array_unref(set->entries);
    weir_batch_unref(set->partitions);
    if (set->archive)
        set->archive_class->close(set->archive);
    storage_close(&set->storage);
    g_free(set);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileSet, file_set_free)

static Kept *kept_for(FileSet *set, const char *url)
{
    Kept *kept = g_hash_table_lookup(set->kept, url);
    if (!kept)
        g_hash_table_insert(set->kept, (char *)url, kept = g_new0(Kept, 1));
    return kept;
}

/* Sets `missing` rather than an error if there is no such file. */
static bool find_single(FileSet *set, GError **missing, GError **error)
{
    WeirEntry entry = {.url = run_keep(set->context->run, set->endpoint->url), .size = -1};
    entry.random_access = detect_ranged_format(set->endpoint, entry.url) != NULL;
    WeirInput *input = set->storage.class->open_input(set->storage.self, &entry, missing);
    if (!input && !error_is(*missing, WEIR_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(missing));
        return false;
    }
    if (input) {
        entry.size = input->info.size;
        entry.version = run_keep(set->context->run, input->info.version);
        g_array_append_val(set->entries, entry);
        kept_for(set, entry.url)->waiting = input;
    }
    return true;
}

static bool find_files(FileSet *set, GError **error)
{
    const Endpoint *endpoint = set->endpoint;
    const char *url = endpoint->url;
    bool can_list = set->storage.class->list != NULL;
    g_autoptr(GError) missing = NULL;
    if (!(can_list && g_str_has_suffix(url, "/")) && !find_single(set, &missing, error))
        return false;
    if (set->entries->len)
        return true;
    if (can_list) {
        GArray *entries = storage_expand(&set->storage, url, error);
        if (!entries)
            return false;
        g_array_unref(set->entries);
        set->entries = entries;
        set->listed = true;
        if (!is_glob(url))
            entries_drop_strangers(set->context, entries,
                                   endpoint->read->format ? endpoint->format : NULL);
    }
    if (set->entries->len || (can_list && endpoint->read->incremental))
        return true;
    if (missing && !(can_list && strpbrk(url, "*?")))
        g_propagate_error(error, g_steal_pointer(&missing));
    else
        weir_fail_as(error, WEIR_ERROR_NOT_FOUND,
                     is_glob(url) ? "no file matches"
                                  : "there is no such folder, or it has no data");
    return false;
}

static int64_t modified_at(FileSet *set, const WeirEntry *entry)
{
    g_autoptr(GArray) alike = entry->modified || !set->storage.class->list
                                  ? NULL
                                  : storage_list(&set->storage, entry->url, 0, NULL);
    const WeirEntry *first = alike && alike->len ? (WeirEntry *)alike->data : entry;
    return g_str_equal(first->url, entry->url) ? first->modified : 0;
}

static bool drop_young_files(FileSet *set, GError **error)
{
    const ReadOptions *options = set->endpoint->read;
    if (!options->min_age)
        return true;
    int64_t latest = g_get_real_time() - options->min_age;
    g_autofree bool *keep = g_new(bool, set->entries->len + 1);
    for (size_t i = 0; i < set->entries->len; i++)
        keep[i] = modified_at(set, &g_array_index(set->entries, WeirEntry, i)) <= latest;
    file_set_keep(set, keep);
    return set->entries->len || options->incremental ||
           weir_fail(error, "no file is older than min_age");
}

FileSet *file_set_new(WeirContext *context, const Endpoint *endpoint, GError **error)
{
    g_autoptr(FileSet) set = file_set_alloc(context, endpoint);
    if (!storage_open(&set->storage, context, endpoint, error) || !find_files(set, error) ||
        !drop_young_files(set, error)) {
        error_name_place(error, context->url);
        return NULL;
    }
    return g_steal_pointer(&set);
}

size_t file_set_count(FileSet *set)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&set->mutex);
    return set->entries->len;
}

WeirEntry file_set_entry(FileSet *set, size_t index)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&set->mutex);
    return g_array_index(set->entries, WeirEntry, index);
}

void file_set_keep(FileSet *set, const bool *keep)
{
    guint kept = 0;
    for (size_t i = 0; i < set->entries->len; i++)
        if (keep[i])
            g_array_index(set->entries, WeirEntry, kept++) =
                g_array_index(set->entries, WeirEntry, i);
    g_array_set_size(set->entries, kept);
}

int64_t file_set_size(FileSet *set)
{
    int64_t total = 0;
    for (size_t i = 0; i < file_set_count(set); i++) {
        if (file_set_entry(set, i).size < 0)
            return -1;
        total += file_set_entry(set, i).size;
    }
    return total;
}

uint32_t file_set_format_flags(FileSet *set)
{
    return set->first_format ? set->first_format->flags : 0;
}

bool file_set_is_single(FileSet *set)
{
    return file_set_count(set) == 1 && !set->has_archive;
}

const WeirBatch *file_set_partitions(FileSet *set)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&set->mutex);
    if (set->listed)
        set->partitions = partitions_of(set->entries);
    set->listed = false;
    return set->partitions;
}

const char *file_set_name(FileSet *set, size_t index)
{
    const char *url = file_set_entry(set, index).url;
    g_autofree char *name = set->archive            ? g_strconcat(set->archive_name, "/", url, NULL)
                            : g_str_equal(url, "-") ? g_strdup("stdin")
                                                    : url_mask(url, SECRET_MASK);
    return run_keep(set->context->run, name);
}

static void follow_page(FileSet *set, const char *next_url)
{
    const char *url = run_keep(set->context->run, next_url);
    if (!url || g_hash_table_contains(set->kept, url))
        return;
    secret_hide_in_url(url);
    kept_for(set, url);
    g_array_append_vals(set->entries, &(WeirEntry){.url = url, .size = -1}, 1);
}

/* With `ranged`, an input that has random access is given as it is. */
static WeirInput *open_stored(FileSet *set, size_t index, bool ranged, Replay **replay,
                              GError **error)
{
    WeirEntry entry = file_set_entry(set, index);
    if (set->archive)
        return set->archive_class->open_member(set->archive, entry.url, error);
    g_mutex_lock(&set->mutex);
    Kept *kept = g_hash_table_lookup(set->kept, entry.url);
    WeirInput *input = kept ? g_steal_pointer(&kept->waiting) : NULL;
    *replay = kept ? kept->replay : NULL;
    g_mutex_unlock(&set->mutex);
    if (*replay)
        return replay_open(*replay);
    entry.random_access = ranged;
    if (!input && !(input = set->storage.class->open_input(set->storage.self, &entry, error)))
        return NULL;
    if (entry.version && input->info.version && !g_str_equal(entry.version, input->info.version)) {
        weir_input_close(input);
        weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the file changed while it was being read");
        return NULL;
    }
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&set->mutex);
    follow_page(set, input->info.next_url);
    /* A large file that its storage pins to a version is cheaper to fetch again, on the rare
     * restart, than to copy on every run, and may not fit in the temporary folder. */
    bool refetched =
        !set->context->run->rereads && set->storage.class->list && input->info.size > LARGEST_KEPT;
    if (input->info.cheap || ((ranged || refetched) && input->class.read_at))
        return input;
    *replay = replay_new(set->context->run, input);
    kept = kept_for(set, entry.url);
    if (kept->replay) {
        replay_unref(*replay);
        *replay = kept->replay;
    }
    return replay_open(kept->replay = *replay);
}

WeirInput *file_set_open_bytes(FileSet *set, size_t index, GError **error)
{
    Replay *replay;
    WeirInput *input = open_stored(set, index, false, &replay, error);
    if (!input)
        error_name_place(error, file_set_name(set, index));
    return input;
}

/* `replay` is the one that `*input` reads directly, if any. */
static bool give_access(FileSet *set, const Manifest *format, Replay *replay, WeirInput **input,
                        GError **error)
{
    bool ranged = format->flags & WEIR_FORMAT_RANDOM_ACCESS || format->roles[ROLE_ARCHIVE].present;
    if (format->flags & WEIR_FORMAT_LOCAL_FILE && !(*input)->info.local_path) {
        *input = input_to_local_file(*input, error);
    } else if (ranged && !(*input)->class.read_at) {
        Replay *own = replay ? NULL : replay_new(set->context->run, g_steal_pointer(input));
        weir_input_close(*input);
        *input = replay_open_whole(replay ? replay : own, error);
        replay_unref(own);
    }
    return *input != NULL;
}

static bool choose_members(FileSet *members, GError **error)
{
    const ReadOptions *options = members->endpoint->read;
    g_autoptr(GRegex) pattern = NULL;
    if (options->member && members->depth == 1 &&
        !(pattern = glob_compile(options->member, true, error)))
        return false;
    entries_sort(members->entries);
    g_autofree bool *keep = g_new(bool, members->entries->len + 1);
    for (size_t i = 0; i < members->entries->len; i++) {
        const char *path = file_set_entry(members, i).url, *slash = strrchr(path, '/');
        keep[i] = pattern ? g_regex_match(pattern, path, 0, NULL) ||
                                (slash && g_regex_match(pattern, slash + 1, 0, NULL))
                          : !path_is_hidden(g_str_has_prefix(path, "./") ? path + 2 : path);
    }
    file_set_keep(members, keep);
    if (!pattern)
        entries_drop_strangers(members->context, members->entries,
                               options->format ? members->endpoint->format : NULL);
    members->listed = true;
    return members->entries->len || weir_fail(error, pattern ? "no member matches --member"
                                                             : "the archive has no data files");
}

static bool open_archive(FileSet *set, const Manifest *format, const char *name, OpenFile *file,
                         GError **error)
{
    if (set->depth == DEEPEST_ARCHIVE)
        return weir_fail(error, "archives are read to a depth of %d", DEEPEST_ARCHIVE);
    const WeirPlugin *plugin = manifest_load(format, error);
    if (!plugin)
        return false;
    FileSet *members = file->members = file_set_alloc(set->context, set->endpoint);
    members->depth = set->depth + 1;
    members->archive_name = name;
    members->archive_class = plugin->archive;
    EntryList list = {set->context->run, members->entries};
    members->archive = plugin->archive->open(file->input, entry_list_add, &list, error);
    if (!members->archive || !choose_members(members, error) ||
        !(file->reader = file_scan_open(set->context, members, NULL, false, error)))
        return false;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&set->mutex);
    set->has_archive = true;
    set->first_format = set->first_format ? set->first_format : members->first_format;
    return true;
}

/* Options were checked against every format, when only the content could tell which this is. */
static void warn_of_idle_options(const FileSet *set, const Manifest *format)
{
    Endpoint known = *set->endpoint;
    known.format = format;
    for (size_t i = 0; i < known.settings->len; i++)
        if (!endpoint_takes(&known, settings_at(known.settings, i)->key))
            weir_warn(set->context, "the option %s does not apply, since the format is %s",
                      settings_at(known.settings, i)->key, format->name);
}

static bool open_format(FileSet *set, const Manifest *format, const char *name, OpenFile *file,
                        GError **error)
{
    const WeirPlugin *plugin = manifest_load(format, error);
    if (!plugin)
        return false;
    g_mutex_lock(&set->mutex);
    void *config = g_hash_table_lookup(set->configs, format);
    if (!config && (config = endpoint_config(set->endpoint, format, ROLE_READER, &plugin, error)))
        g_hash_table_insert(set->configs, (void *)format, config);
    set->first_format = set->first_format ? set->first_format : format;
    g_mutex_unlock(&set->mutex);
    weir_detected(set->context, "format", format->name);
    if (!set->endpoint->format && file_set_count(set) == 1)
        warn_of_idle_options(set, format);
    WeirSourceRequest request = {set->context, config, name, file->input};
    return config && (file->reader = reader_open(plugin->reader, &request, name, error));
}

static bool open_named(FileSet *set, size_t index, const char *name, OpenFile *file, GError **error)
{
    const char *url = file_set_entry(set, index).url;
    const Manifest *format = detect_ranged_format(set->endpoint, url);
    Replay *replay = NULL;
    WeirInput *stored = file->input = open_stored(set, index, format != NULL, &replay, error);
    if (!stored)
        return false;
    stored->run = set->context->run;
    stored->counts = !set->archive;
    /* Looking at a remote file's first bytes would start a download that ranges do not need. */
    if ((stored->info.cheap || !format) &&
        !(format = detect_format(set->context, set->endpoint, url, &file->input, error)))
        return false;
    if (!give_access(set, format, file->input == stored ? replay : NULL, &file->input, error))
        return false;
    return format->roles[ROLE_READER].present ? open_format(set, format, name, file, error)
                                              : open_archive(set, format, name, file, error);
}

bool file_set_open(FileSet *set, size_t index, OpenFile *file, GError **error)
{
    *file = (OpenFile){0};
    const char *name = file_set_name(set, index);
    if (open_named(set, index, name, file, error))
        return true;
    error_name_place(error, name);
    open_file_close(file);
    return false;
}

bool open_file_verify(const OpenFile *file, GError **error)
{
    return input_verify(file->input, error);
}

void open_file_close(OpenFile *file)
{
    reader_close(file->reader);
    file_set_free(file->members);
    weir_input_close(file->input);
    *file = (OpenFile){0};
}
