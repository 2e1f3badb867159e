/* The body has a line for each file, sorted by name, with tabs between: how many bytes its name
 * shares with the one before, the rest of the name, its size, its version and a hash of its bytes.
 * Names and versions are percent-encoded, so the text is ASCII. */
#include "state/ledger.h"

#include "io/input.h"
#include "run/url.h"
#include <string.h>
#include <xxhash.h>

enum { BLOCK_SIZE = 256 << 10, HASH_DIGITS = 32 };

typedef struct {
    WeirText name, size, version, hash;
} Line;

typedef struct {
    WeirText rest;
    WeirBuffer name;
    Line line;
    bool has_line;
} LineReader;

/* A listed file that the ledger lacks, or has with another version. */
typedef struct {
    size_t index;
    char *name, *version;
    char known_hash[HASH_DIGITS + 1], hash[HASH_DIGITS + 1];
    int64_t size;
} Arrival;

struct Ledger {
    WeirTable *table;
    Mark mark;
    const char *folder;
    GArray *arrivals; /* by name */
    size_t new_files;
};

static WeirText next_field(WeirText *rest, char end)
{
    const char *found = memchr(rest->data, end, rest->size);
    WeirText field = {rest->data, found ? (size_t)(found - rest->data) : rest->size};
    size_t used = field.size + (found != NULL);
    *rest = (WeirText){rest->data + used, rest->size - used};
    return field;
}

static void next_line(LineReader *reader)
{
    if (!(reader->has_line = reader->rest.size > 0))
        return;
    uint64_t shared = 0;
    weir_parse_uint64(next_field(&reader->rest, '\t'), &shared);
    WeirText tail = next_field(&reader->rest, '\t');
    reader->name.size = MIN(shared, reader->name.size);
    weir_buffer_append(&reader->name, tail.data, tail.size);
    reader->line.name = (WeirText){reader->name.data, reader->name.size};
    reader->line.size = next_field(&reader->rest, '\t');
    reader->line.version = next_field(&reader->rest, '\t');
    reader->line.hash = next_field(&reader->rest, '\n');
}

static int compare_texts(WeirText a, WeirText b)
{
    int order = memcmp(a.data, b.data, MIN(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static WeirText text_of(const char *string)
{
    return (WeirText){string, strlen(string)};
}

static void append_encoded(WeirBuffer *out, const char *text)
{
    char *write = weir_buffer_reserve(out, strlen(text) * 3);
    for (const uint8_t *at = (const uint8_t *)text; *at; at++) {
        if (*at >= ' ' && *at < 0x7F && *at != '%')
            *write++ = (char)*at;
        else
            write += g_snprintf(write, 4, "%%%02X", *at);
    }
    out->size = (size_t)(write - out->data);
}

/* A name has no credentials and not the pipeline's folder, for both may change. */
static void append_name(WeirBuffer *out, const char *url, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;
    if (length && strncmp(url, folder, length) == 0 && url[length] == '/')
        url += length + 1;
    g_autofree char *bare = strpbrk(url, "@?") ? url_without_credentials(url) : NULL;
    append_encoded(out, bare ? bare : url);
}

typedef struct {
    size_t index;
    size_t offset, size; /* of its name */
} Listed;

static int compare_listed(const void *a, const void *b, void *names)
{
    const Listed *left = a, *right = b;
    return compare_texts((WeirText){(char *)names + left->offset, left->size},
                         (WeirText){(char *)names + right->offset, right->size});
}

static Listed *list_by_name(const Ledger *ledger, size_t count, WeirBuffer *names)
{
    Listed *listed = g_new(Listed, count + 1);
    bool sorted = true;
    for (size_t i = 0; i < count; i++) {
        size_t offset = names->size;
        append_name(names, file_set_entry(ledger->table->files, i).url, ledger->folder);
        listed[i] = (Listed){i, offset, names->size - offset};
        sorted = sorted && (!i || compare_listed(&listed[i - 1], &listed[i], names->data) < 0);
    }
    if (!sorted)
        qsort_r(listed, count, sizeof *listed, compare_listed, names->data);
    return listed;
}

static void find_arrivals(Ledger *ledger)
{
    size_t count = file_set_count(ledger->table->files);
    g_auto(WeirBuffer) names = {0};
    g_auto(WeirBuffer) version = {0};
    g_autofree Listed *listed = list_by_name(ledger, count, &names);
    LineReader known = {ledger->mark.body};
    next_line(&known);
    for (size_t i = 0; i < count; i++) {
        WeirEntry entry = file_set_entry(ledger->table->files, listed[i].index);
        WeirText name = {names.data + listed[i].offset, listed[i].size};
        int order = -1;
        while (known.has_line && (order = compare_texts(known.line.name, name)) < 0)
            next_line(&known);
        version.size = 0;
        append_encoded(&version, entry.version ? entry.version : "");
        int64_t size;
        if (order == 0 && version.size && weir_parse_int64(known.line.size, &size) &&
            (size == entry.size || entry.size < 0) &&
            compare_texts(known.line.version, (WeirText){version.data, version.size}) == 0)
            continue;
        Arrival arrival = {listed[i].index, g_strndup(name.data, name.size),
                           g_strndup(version.data, version.size)};
        if (order == 0)
            memcpy(arrival.known_hash, known.line.hash.data,
                   MIN(known.line.hash.size, HASH_DIGITS));
        g_array_append_val(ledger->arrivals, arrival);
    }
    weir_buffer_clear(&known.name);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

static bool hash_input(WeirContext *context, WeirInput *input, Arrival *arrival, GError **error)
{
    if (weir_input_info(input)->next_url)
        return weir_fail(
            error,
            "pages of an API are not files that stay as they are; drop incremental, and upsert");
    g_autoptr(XXH3_state_t) state = XXH3_createState();
    XXH3_128bits_reset(state);
    g_autofree char *block = g_malloc(BLOCK_SIZE);
    ptrdiff_t count;
    while ((count = weir_keep_going(context, error)
                        ? input_read_some(input, block, BLOCK_SIZE, error)
                        : -1) > 0) {
        XXH3_128bits_update(state, block, (size_t)count);
        arrival->size += count;
    }
    XXH128_hash_t hash = XXH3_128bits_digest(state);
    g_snprintf(arrival->hash, sizeof arrival->hash,
               "%016" G_GINT64_MODIFIER "x%016" G_GINT64_MODIFIER "x", hash.high64, hash.low64);
    return count == 0 && input_verify(input, error);
}

static bool hash_arrival(void *data, size_t index, GError **error)
{
    Ledger *ledger = data;
    WeirTable *table = ledger->table;
    Arrival *arrival = &g_array_index(ledger->arrivals, Arrival, index);
    g_autoptr(WeirInput) input = file_set_open_bytes(table->files, arrival->index, error);
    bool good = input && hash_input(table->context, input, arrival, error);
    if (good && *arrival->known_hash && !g_str_equal(arrival->known_hash, arrival->hash) &&
        table->options->on_changed == ON_CHANGED_ERROR)
        good =
            weir_fail(error, "the file was loaded before, and has changed since; set on_changed: "
                             "reload to load it again, or run with --full-refresh");
    if (!good)
        error_name_place(error, file_set_name(table->files, arrival->index));
    return good;
}

static void arrival_clear(void *data)
{
    g_free(((Arrival *)data)->name);
    g_free(((Arrival *)data)->version);
}

void ledger_free(Ledger *ledger)
{
    g_array_unref(ledger->arrivals);
    g_free(ledger);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

Ledger *ledger_apply(WeirTable *table, Mark mark, const char *folder, GError **error)
{
    g_autoptr(Ledger) ledger = g_new(Ledger, 1);
    *ledger = (Ledger){table, mark, folder, g_array_new(FALSE, FALSE, sizeof(Arrival))};
    g_array_set_clear_func(ledger->arrivals, arrival_clear);
    if (!table_list_files(table, error))
        return NULL;
    table->context->run->rereads = true;
    find_arrivals(ledger);
    if (!weir_parallel(table->context, ledger->arrivals->len, hash_arrival, ledger, error))
        return NULL;
    size_t count = file_set_count(table->files);
    g_autofree bool *keep = g_new0(bool, count + 1);
    for (guint i = ledger->arrivals->len; i-- > 0;) {
        const Arrival *arrival = &g_array_index(ledger->arrivals, Arrival, i);
        /* An empty file has no columns, and may be an upload that has only begun. */
        if (!arrival->size && !*arrival->known_hash) {
            g_array_remove_index(ledger->arrivals, i);
            continue;
        }
        keep[arrival->index] = !g_str_equal(arrival->known_hash, arrival->hash);
        ledger->new_files += keep[arrival->index];
    }
    /* Another source may have news, and the query then needs this one's columns. */
    table->muted = !ledger->new_files;
    while (table->muted && count && !file_set_entry(table->files, count - 1).size)
        count--;
    if (table->muted && count)
        keep[count - 1] = true;
    file_set_keep(table->files, keep);
    return g_steal_pointer(&ledger);
}

bool ledger_has_new_files(const Ledger *ledger)
{
    return ledger->new_files > 0;
}

bool ledger_has_changed(const Ledger *ledger)
{
    for (size_t i = 0; i < ledger->arrivals->len; i++)
        if (*g_array_index(ledger->arrivals, Arrival, i).version)
            return true;
    return ledger->new_files > 0;
}

static void append_line(WeirBuffer *out, WeirBuffer *previous, const Line *line)
{
    size_t shared = 0;
    while (shared < MIN(previous->size, line->name.size) &&
           previous->data[shared] == line->name.data[shared])
        shared++;
    char digits[WEIR_FORMAT_SIZE];
    const WeirText fields[] = {{digits, weir_format_uint64(digits, shared)},
                               {line->name.data + shared, line->name.size - shared},
                               line->size,
                               line->version,
                               line->hash};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        weir_buffer_append(out, fields[i].data, fields[i].size);
        weir_buffer_append(out, i + 1 < G_N_ELEMENTS(fields) ? "\t" : "\n", 1);
    }
    previous->size = 0;
    weir_buffer_append(previous, line->name.data, line->name.size);
}

void ledger_save(const Ledger *ledger, const char *source, CheckpointWriter *writer)
{
    g_auto(WeirBuffer) previous = {0};
    LineReader known = {ledger->mark.body};
    next_line(&known);
    json_int_t count = 0;
    for (size_t i = 0; known.has_line || i < ledger->arrivals->len; count++) {
        const Arrival *arrival =
            i < ledger->arrivals->len ? &g_array_index(ledger->arrivals, Arrival, i) : NULL;
        int order = !arrival          ? -1
                    : !known.has_line ? 1
                                      : compare_texts(known.line.name, text_of(arrival->name));
        if (order < 0) {
            append_line(&writer->bodies, &previous, &known.line);
        } else {
            char size[WEIR_FORMAT_SIZE];
            append_line(&writer->bodies, &previous,
                        &(Line){text_of(arrival->name),
                                {size, weir_format_int64(size, arrival->size)},
                                text_of(arrival->version),
                                text_of(arrival->hash)});
            i++;
        }
        if (order <= 0)
            next_line(&known);
    }
    weir_buffer_clear(&known.name);
    checkpoint_add_mark(writer, source, json_pack("{s:I}", "files", count));
}
