#include <errno.h>
#include <glib.h>
#include <string.h>
#include <weir/autoptr.h>
#include <zip.h>

typedef struct {
    WeirInput *input;
    GMutex mutex; /* libzip allows one thread in an archive and its members */
    zip_t *zip;
    int64_t position;
    zip_error_t source_error;
    GError *read_error; /* the cause behind `source_error` */
} Archive;

typedef struct {
    Archive *archive;
    zip_file_t *file;
} Member;

static zip_int64_t read_source(Archive *archive, void *data, zip_uint64_t size)
{
    size = MIN(size, (zip_uint64_t)(weir_input_info(archive->input)->size - archive->position));
    g_clear_error(&archive->read_error);
    if (size &&
        !weir_input_read_at(archive->input, archive->position, data, size, &archive->read_error)) {
        zip_error_set(&archive->source_error, ZIP_ER_READ, EIO);
        return -1;
    }
    archive->position += (int64_t)size;
    return (zip_int64_t)size;
}

static zip_int64_t serve_source(void *self, void *data, zip_uint64_t size, zip_source_cmd_t command)
{
    Archive *archive = self;
    zip_uint64_t input_size = (zip_uint64_t)weir_input_info(archive->input)->size;
    zip_int64_t position;
    switch (command) {
    case ZIP_SOURCE_READ:
        return read_source(archive, data, size);
    case ZIP_SOURCE_SEEK:
        position = zip_source_seek_compute_offset((zip_uint64_t)archive->position, input_size, data,
                                                  size, &archive->source_error);
        archive->position = position < 0 ? archive->position : position;
        return position < 0 ? -1 : 0;
    case ZIP_SOURCE_TELL:
        return archive->position;
    case ZIP_SOURCE_STAT:
        ((zip_stat_t *)data)->size = input_size;
        ((zip_stat_t *)data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&archive->source_error, data, size);
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    default:
        return 0;
    }
}

static void fail(Archive *archive, zip_error_t *cause, WeirError **error)
{
    if (archive->read_error)
        g_propagate_error(error, g_steal_pointer(&archive->read_error));
    else if (zip_error_code_zip(cause) == ZIP_ER_NOPASSWD)
        weir_fail(error, "the zip archive is encrypted; unpack it first");
    else if (zip_error_code_zip(cause) == ZIP_ER_NOZIP)
        weir_fail(error, "the zip archive has no directory: the file is cut short or damaged");
    else
        weir_fail(error, "cannot read the zip archive: %s", zip_error_strerror(cause));
}

static void close_archive(void *self)
{
    Archive *archive = self;
    g_clear_pointer(&archive->zip, zip_discard);
    zip_error_fini(&archive->source_error);
    g_clear_error(&archive->read_error);
    g_mutex_clear(&archive->mutex);
    g_free(archive);
}

static bool open_zip(Archive *archive, WeirError **error)
{
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_function_create(serve_source, archive, &cause);
    archive->zip = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!archive->zip) {
        zip_source_free(source);
        fail(archive, &cause, error);
    }
    zip_error_fini(&cause);
    return archive->zip != NULL;
}

static bool holds_data(const char *name)
{
    return *name && !g_str_has_suffix(name, "/") && !g_str_has_prefix(name, "__MACOSX/") &&
           !strstr(name, "/__MACOSX/");
}

static bool list_members(Archive *archive, WeirFound found, void *data, WeirError **error)
{
    zip_int64_t count = zip_get_num_entries(archive->zip, 0);
    for (zip_int64_t i = 0; i < count; i++) {
        zip_stat_t member;
        if (zip_stat_index(archive->zip, (zip_uint64_t)i, 0, &member) < 0) {
            fail(archive, zip_get_error(archive->zip), error);
            return false;
        }
        if (!holds_data(member.name))
            continue;
        /* Members are opened by name, which would give one of them twice and lose the other. */
        if (zip_name_locate(archive->zip, member.name, 0) != i)
            return weir_fail(error, "the zip archive has two members named '%s'", member.name);
        found(data, &(WeirEntry){.url = member.name, .size = (int64_t)MIN(member.size, INT64_MAX)});
    }
    return true;
}

static void *open_archive(WeirInput *input, WeirFound found, void *data, WeirError **error)
{
    Archive *archive = g_new0(Archive, 1);
    archive->input = input;
    g_mutex_init(&archive->mutex);
    zip_error_init(&archive->source_error);
    if (open_zip(archive, error) && list_members(archive, found, data, error))
        return archive;
    close_archive(archive);
    return NULL;
}

static ptrdiff_t read_member(void *self, void *data, size_t size, WeirError **error)
{
    Member *member = self;
    g_mutex_lock(&member->archive->mutex);
    zip_int64_t count = zip_fread(member->file, data, size);
    if (count < 0)
        fail(member->archive, zip_file_get_error(member->file), error);
    g_mutex_unlock(&member->archive->mutex);
    return count;
}

static void close_member(void *self)
{
    Member *member = self;
    g_mutex_lock(&member->archive->mutex);
    zip_fclose(member->file);
    g_mutex_unlock(&member->archive->mutex);
    g_free(member);
}

static WeirInput *open_member(void *self, const char *name, WeirError **error)
{
    static const WeirInputClass class = {sizeof class, .read = read_member, .close = close_member};
    Archive *archive = self;
    g_mutex_lock(&archive->mutex);
    Member member = {archive, zip_fopen(archive->zip, name, 0)};
    if (!member.file)
        fail(archive, zip_get_error(archive->zip), error);
    g_mutex_unlock(&archive->mutex);
    WeirInputInfo info = {.size = -1, .cheap = weir_input_info(archive->input)->cheap};
    return member.file ? weir_input_new(&class, g_memdup2(&member, sizeof member), &info) : NULL;
}

/* Workbooks are zip archives too, and their readers must win. */
static int probe(WeirText head)
{
    return head.size >= 4 && memcmp(head.data, "PK\3\4", 4) == 0 ? 50 : 0;
}

static const WeirArchiveClass archive_class = {sizeof archive_class, open_archive, open_member,
                                               close_archive};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "zip",
    .summary = "Members of zip archives",
    .suffixes = "zip",
    .magic = "504b0304|504b0506",
    .media_types = "application/zip",
    .probe = probe,
    .archive = &archive_class,
};

WEIR_MODULE(&plugin)
