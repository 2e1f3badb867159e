/* One reader serves both names, for people save every layout under either. */
#include "formats.h"
#include "jsonrows/decoder.h"
#include "jsonrows/lines.h"

/* A first line that is longer than this is taken for a document, not for one of JSON Lines. */
enum { FIRST_HEAD = 16 << 10, LONGEST_HEAD = 1 << 20 };

typedef struct {
    const RowPathConfig *config;
    const WeirHints *hints;
    WeirChunker *chunker;
    JsonWalker *walker; /* NULL for JSON Lines */
    GAsyncQueue *idle_decoders;
} Reader;

typedef struct {
    WeirChunk *chunk;
    JsonDecoder *decoder; /* while the chunk is being read */
    const WeirHints *hints;
} Split;

static WeirCut cut(void *self, WeirText text, bool last)
{
    Reader *reader = self;
    return reader->walker ? json_walker_cut(reader->walker, text, last)
                          : json_lines_cut(NULL, text, last);
}

static bool choose_layout(Reader *reader, WeirError **error)
{
    const char *row_path = reader->config->row_path;
    JsonLayout layout = JSON_UNSETTLED;
    for (size_t size = FIRST_HEAD; layout == JSON_UNSETTLED && size <= LONGEST_HEAD; size *= 2) {
        WeirText head;
        bool whole;
        if (!weir_chunker_peek(reader->chunker, size, &head, &whole, error))
            return false;
        layout = json_detect_layout(head, whole, row_path);
    }
    if (layout != JSON_LINES)
        reader->walker = json_walker_new(row_path);
    return true;
}

static void close_reader(void *self)
{
    Reader *reader = self;
    g_clear_pointer(&reader->chunker, weir_chunker_free);
    g_clear_pointer(&reader->walker, json_walker_free);
    g_async_queue_unref(reader->idle_decoders);
    g_free(reader);
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    Reader *reader = g_new0(Reader, 1);
    reader->config = request->config;
    reader->idle_decoders = g_async_queue_new_full((GDestroyNotify)json_decoder_free);
    reader->chunker = weir_chunker_new(request->context, request->input, cut, reader, error);
    if (!reader->chunker || !choose_layout(reader, error))
        g_clear_pointer(&reader, close_reader);
    return reader;
}

static void hint(void *self, const WeirHints *hints)
{
    Reader *reader = self;
    reader->hints = hints;
    for (JsonDecoder *stale; (stale = g_async_queue_try_pop(reader->idle_decoders));)
        json_decoder_free(stale);
}

static WeirStep next_split(void *self, void **result, WeirError **error)
{
    Reader *reader = self;
    WeirChunk *chunk;
    if (!weir_chunker_next(reader->chunker, &chunk, error))
        return WEIR_FAILED;
    if (!chunk)
        return WEIR_DONE;
    Split *split = g_new0(Split, 1);
    split->chunk = chunk;
    *result = split;
    return WEIR_MORE;
}

static bool start_split(Reader *reader, Split *split, WeirError **error)
{
    WeirChunk *chunk = split->chunk;
    if (!weir_chunk_load(chunk, error))
        return false;
    split->hints = reader->hints;
    split->decoder = g_async_queue_try_pop(reader->idle_decoders);
    if (!split->decoder)
        split->decoder = json_decoder_new(reader->config->row_path, reader->hints);
    JsonText text = {chunk->data,       chunk->size, chunk->first_row,
                     chunk->first_line, chunk,       !reader->walker};
    json_decoder_start(split->decoder, &text);
    return true;
}

static WeirStep read_split(void *self, void *handle, WeirBatch **batch, WeirError **error)
{
    Reader *reader = self;
    Split *split = handle;
    if (!split->decoder && !start_split(reader, split, error))
        return WEIR_FAILED;
    WeirStep step = json_decoder_read(split->decoder, reader->walker, batch, error);
    if (step == WEIR_DONE && split->hints == reader->hints)
        g_async_queue_push(reader->idle_decoders, g_steal_pointer(&split->decoder));
    return step;
}

static void free_split(G_GNUC_UNUSED void *self, void *handle)
{
    Split *split = handle;
    g_clear_pointer(&split->decoder, json_decoder_free);
    weir_chunk_unref(split->chunk);
    g_free(split);
}

const WeirSourceClass json_reader = {
    .size = sizeof(WeirSourceClass),
    .options = row_path_options,
    .config_size = sizeof(RowPathConfig),
    .open = open_reader,
    .hint = hint,
    .next_split = next_split,
    .read = read_split,
    .free_split = free_split,
    .close = close_reader,
};
