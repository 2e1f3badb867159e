/* A folder of parts, for partition_by and max_file_size. Parts appear at the commit, then replaced
 * ones go, then _SUCCESS is written. */
#include "exec/file_sink.h"

#include "exec/file_writer.h"
#include "exec/partitioner.h"
#include <string.h>

#define MARKER "_SUCCESS"

/* Parts beyond the first few wait in the spool, since each upload has buffers of its own. A share
 * is at most a fraction of max_file_size, which leaves room for a format's footer. */
enum { DIRECT_PARTS = 4, PARTITIONED_GROUP = 8 << 20, SHARES_IN_A_PART = 8 };

typedef struct {
    FileWriter writer;
    const WriteOptions *options;
    char *folder; /* ends in a slash */
    GArray *existing;
    Partitioner *partitioner;
    GPtrArray *parts;
    GHashTable *open_parts; /* by partition */
    WeirOutput *marker;
} FolderSink;

/* The rows of a piece that go to one part. A piece's notes are an array of these. */
typedef struct {
    char *partition;
    GPtrArray *batches;
    WeirPiece piece;
} Share;

static void close_sink(void *self)
{
    FolderSink *sink = self;
    g_hash_table_unref(sink->open_parts);
    g_ptr_array_unref(sink->parts);
    output_close(sink->marker);
    file_writer_close(&sink->writer);
    partitioner_free(sink->partitioner);
    g_clear_pointer(&sink->existing, g_array_unref);
    g_free(sink->folder);
    g_free(sink);
}

static bool look_at_folder(FolderSink *sink, GError **error)
{
    Storage *storage = &sink->writer.storage;
    if (!storage->class->list || !storage->class->remove)
        return weir_fail(error, "this storage has no folders to write parts into");
    if (!(sink->existing = storage_list(storage, sink->folder, -1, error)))
        return false;
    guint kept = 0;
    for (size_t i = 0; i < sink->existing->len; i++) {
        WeirEntry entry = g_array_index(sink->existing, WeirEntry, i);
        if (!path_is_hidden(entry.url + strlen(sink->folder)) && !g_str_has_suffix(entry.url, "/"))
            g_array_index(sink->existing, WeirEntry, kept++) = entry;
    }
    g_array_set_size(sink->existing, kept);
    return true;
}

static void *open_sink(const WeirSinkRequest *request, GError **error)
{
    Sink *owner = (Sink *)request->config;
    FolderSink *sink = g_new0(FolderSink, 1);
    sink->options = owner->endpoint->write;
    sink->folder = g_strconcat(request->url, g_str_has_suffix(request->url, "/") ? "" : "/", NULL);
    sink->parts = g_ptr_array_new_with_free_func((GDestroyNotify)part_free);
    sink->open_parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (file_writer_open(&sink->writer, owner, error))
        return sink;
    close_sink(sink);
    return NULL;
}

static bool begin(void *self, const WeirSchema *schema, GError **error)
{
    FolderSink *sink = self;
    bool refreshes = sink->writer.request.full_refresh;
    if ((refreshes || sink->options->existing != EXISTING_APPEND) && !look_at_folder(sink, error))
        return false;
    if (!refreshes && sink->options->existing == EXISTING_ERROR && sink->existing->len)
        return weir_fail(error, "the folder has data already; set existing to append or "
                                "replace_partitions (--existing)");
    sink->partitioner = partitioner_new(schema, sink->options->partition_by, error);
    return sink->partitioner &&
           file_writer_begin(&sink->writer, partitioner_schema(sink->partitioner), error);
}

static bool plan(void *self, const WeirSchema *schema, WeirBuffer *text, GError **error)
{
    FolderSink *sink = self;
    g_autofree char *keys =
        sink->options->partition_by ? g_strjoinv(", ", (char **)sink->options->partition_by) : NULL;
    weir_buffer_printf(text, "write %s parts%s%s\n", sink->writer.sink->endpoint->format->name,
                       keys ? ", partitioned by " : "", keys ? keys : "");
    return begin(self, schema, error);
}

static size_t group_bytes(void *self)
{
    FolderSink *sink = self;
    return MAX(file_writer_group_bytes(&sink->writer),
               sink->options->partition_by ? PARTITIONED_GROUP : 0);
}

static Share *shares_of(const WeirPiece *piece, size_t *count)
{
    *count = piece->notes.size / sizeof(Share);
    return (Share *)piece->notes.data;
}

static void clear_piece(WeirPiece *piece)
{
    size_t count;
    for (Share *share = shares_of(piece, &count); count--; share++) {
        g_free(share->partition);
        g_ptr_array_unref(share->batches);
        weir_buffer_clear(&share->piece.bytes);
        weir_buffer_clear(&share->piece.notes);
    }
}

static GPtrArray *add_share(WeirPiece *piece, const char *partition)
{
    Share share = {g_strdup(partition),
                   g_ptr_array_new_with_free_func((GDestroyNotify)weir_batch_unref)};
    weir_buffer_append(&piece->notes, &share, sizeof share);
    return share.batches;
}

/* A writer that does not gather takes one batch to a piece. */
static void share_out(FolderSink *sink, const Partition *partition, WeirPiece *piece)
{
    size_t most = sink->options->max_file_size
                      ? (size_t)sink->options->max_file_size / SHARES_IN_A_PART
                      : SIZE_MAX;
    bool gathers = file_writer_group_bytes(&sink->writer) > 0;
    GPtrArray *batches = NULL;
    size_t bytes = 0;
    for (size_t i = 0; i < partition->batches->len; i++) {
        const WeirBatch *batch = partition->batches->pdata[i];
        size_t row_bytes = weir_batch_bytes(batch) / batch->length + 1;
        for (size_t first = 0, count; first < batch->length; first += count) {
            count = CLAMP(most / row_bytes, 1, batch->length - first);
            if (!batches || !gathers || bytes + count * row_bytes > most) {
                batches = add_share(piece, partition->folder);
                bytes = 0;
            }
            g_ptr_array_add(batches, count == batch->length
                                         ? weir_batch_ref(batch)
                                         : weir_batch_slice(batch, first, count));
            bytes += count * row_bytes;
        }
    }
}

static bool encode(void *self, WeirPiece *piece, GError **error)
{
    FolderSink *sink = self;
    g_autoptr(GPtrArray) partitions =
        partitioner_split(sink->partitioner, piece->batches, piece->batch_count);
    for (size_t i = 0; i < partitions->len; i++)
        share_out(sink, partitions->pdata[i], piece);
    size_t count;
    for (Share *share = shares_of(piece, &count); count--; share++) {
        share->piece.batches = (WeirBatch *const *)share->batches->pdata;
        share->piece.batch_count = share->batches->len;
        if (!file_writer_encode(&sink->writer, &share->piece, error))
            return false;
    }
    return true;
}

static void append_suffix(GString *url, const Manifest *manifest)
{
    if (manifest && manifest->suffixes)
        g_string_append_printf(url, ".%.*s", (int)strcspn(manifest->suffixes, "|"),
                               manifest->suffixes);
}

static Part *start_part(FolderSink *sink, const char *partition, GError **error)
{
    const Sink *owner = sink->writer.sink;
    g_autoptr(GString) url = g_string_new(NULL);
    g_string_printf(url, "%s%spart-%s-%05u", sink->folder, partition, weir_run_id(owner->context),
                    sink->parts->len);
    append_suffix(url, owner->endpoint->format);
    append_suffix(url, owner->endpoint->codec);
    bool deferred = g_hash_table_size(sink->open_parts) >= DIRECT_PARTS;
    Part *part = part_open(&sink->writer, url->str, WEIR_OUTPUT_NEW, deferred, error);
    if (part) {
        g_ptr_array_add(sink->parts, part);
        g_hash_table_insert(sink->open_parts, g_strdup(partition), part);
    }
    return part;
}

static bool write_share(FolderSink *sink, const Share *share, GError **error)
{
    Part *part = g_hash_table_lookup(sink->open_parts, share->partition);
    int64_t most = sink->options->max_file_size;
    if (part && most &&
        output_stored_size(part->output) + (int64_t)share->piece.bytes.size >
            most - most / SHARES_IN_A_PART) {
        g_hash_table_remove(sink->open_parts, share->partition);
        if (!part_finish(g_steal_pointer(&part), error))
            return false;
    }
    if (!part && !(part = start_part(sink, share->partition, error)))
        return false;
    return part_append(part, &share->piece, error) &&
           (g_hash_table_size(sink->open_parts) <= DIRECT_PARTS ||
            output_flush(part->output, error));
}

static bool write_piece(void *self, const WeirPiece *piece, GError **error)
{
    size_t count;
    for (const Share *share = shares_of(piece, &count); count--; share++)
        if (!write_share(self, share, error))
            return false;
    return true;
}

static bool prepare(void *self, GError **error)
{
    FolderSink *sink = self;
    if (!sink->parts->len && !sink->options->partition_by && !start_part(sink, "", error))
        return false;
    for (size_t i = 0; i < sink->parts->len; i++)
        if (!weir_keep_going(sink->writer.sink->context, error) ||
            !part_finish(sink->parts->pdata[i], error))
            return false;
    const Storage *storage = &sink->writer.storage;
    g_autofree char *url = g_strconcat(sink->folder, MARKER, NULL);
    sink->marker = storage->class->open_output(storage->self, url, 0, error);
    return sink->marker && output_prepare(sink->marker, error);
}

static bool is_replaced(const FolderSink *sink, const char *url)
{
    const char *path = url + strlen(sink->folder), *slash = strrchr(path, '/');
    g_autofree char *partition = g_strndup(path, slash ? (size_t)(slash + 1 - path) : 0);
    return sink->writer.request.full_refresh || g_hash_table_contains(sink->open_parts, partition);
}

static bool commit(void *self, GError **error)
{
    FolderSink *sink = self;
    if (!sink->marker)
        return true;
    const Storage *storage = &sink->writer.storage;
    g_autofree char *marker = g_strconcat(sink->folder, MARKER, NULL);
    if (!storage->class->remove(storage->self, marker, NULL))
        weir_log(sink->writer.sink->context, "the earlier " MARKER " stays while the parts appear");
    for (size_t done = 0; done < sink->parts->len; done++) {
        if (output_commit(((Part *)sink->parts->pdata[done])->output, error))
            continue;
        while (done--)
            storage->class->remove(storage->self, ((Part *)sink->parts->pdata[done])->url, NULL);
        return false;
    }
    sink->writer.sink->context->committed = true;
    for (size_t i = 0; sink->existing && i < sink->existing->len; i++) {
        const char *url = g_array_index(sink->existing, WeirEntry, i).url;
        if (is_replaced(sink, url) && !storage->class->remove(storage->self, url, error))
            return false;
    }
    return output_commit(sink->marker, error);
}

static void list_files(void *self, void (*found)(void *data, const char *url), void *data)
{
    FolderSink *sink = self;
    for (size_t i = 0; i < sink->parts->len; i++)
        found(data, ((Part *)sink->parts->pdata[i])->url);
    g_autofree char *marker = g_strconcat(sink->folder, MARKER, NULL);
    if (sink->parts->len)
        found(data, marker);
}

const SinkClass folder_sink_class = {
    .base = {sizeof(WeirSinkClass), .open = open_sink, .can_roll_back = sink_always_rolls_back,
             .plan = plan, .begin = begin, .group_bytes = group_bytes, .encode = encode,
             .write = write_piece, .prepare = prepare, .commit = commit, .close = close_sink},
    .clear_piece = clear_piece,
    .list_files = list_files,
};
