/* Each chunk reads one block, in parallel where the input has random access. In its turn it then
 * takes the unfinished record that the chunk before left, cuts, and leaves its own for the next. */
#include "io/encoding.h"
#include "io/input.h"
#include <string.h>

enum { HEADROOM = 8 << 10, SPINS = 2000 };

struct WeirChunker {
    WeirContext *context;
    WeirInput *input;
    WeirInput *transcoded; /* the input, when it is ours */
    WeirCutter cutter;
    void *data;
    size_t block_size, max_record_size;

    /* For claiming. */
    WeirBuffer head, shown; /* peeked text: as read, and as UTF-8 */
    bool ranged, claimed_last;
    int64_t offset;
    size_t peeked, claimed;

    /* For the chunk whose turn it is. */
    const char *encoding; /* NULL while all has been ASCII */
    WeirBuffer carry;
    size_t cut_again_at;
    int64_t line, row;
    GError *failure;

    GMutex mutex;
    GCond turned;
    atomic_size_t turn;
    GHashTable *abandoned; /* numbers of chunks that were released before their turn */
};

typedef struct {
    WeirChunk public;
    WeirChunker *chunker; /* until it has had its turn */
    size_t number;
    int64_t offset; /* negative: the block is read already */
    size_t block_size;
    WeirBuffer bytes;
} Chunk;

static bool is_converted(const char *encoding)
{
    return encoding && !g_str_equal(encoding, UTF8_NAME);
}

static bool choose_encoding(WeirChunker *chunker, GError **error)
{
    const char *named = chunker->context->text->encoding;
    WeirText head;
    if ((named && !(named = encoding_check(named, error))) ||
        !weir_input_peek(chunker->input, 512, &head, error))
        return false;
    const char *wide = !named                    ? encoding_of_wide_text(head)
                       : encoding_is_wide(named) ? named
                                                 : NULL;
    chunker->encoding = wide ? UTF8_NAME : named;
    if (wide) {
        weir_detected(chunker->context, "encoding", wide);
        chunker->input = chunker->transcoded = input_transcode(chunker->input, wide, error);
        if (!chunker->input || !weir_input_peek(chunker->input, 3, &head, error))
            return false;
    }
    if (head.size >= 3 && memcmp(head.data, UTF8_MARK, 3) == 0) {
        chunker->input->ahead_used += 3;
        chunker->encoding = UTF8_NAME;
    }
    return true;
}

WeirChunker *weir_chunker_new(WeirContext *context, WeirInput *input, WeirCutter cutter, void *data,
                              WeirError **error)
{
    WeirChunker *chunker = g_new0(WeirChunker, 1);
    chunker->context = context;
    chunker->input = input;
    chunker->cutter = cutter;
    chunker->data = data;
    chunker->block_size = (size_t)CLAMP(context->text->chunk_size, 1, WEIR_MAX_CELL_SIZE / 4);
    chunker->max_record_size = (size_t)MIN(context->text->max_record_size, WEIR_MAX_CELL_SIZE / 2);
    chunker->line = chunker->row = 1;
    if (choose_encoding(chunker, error))
        return chunker;
    weir_chunker_free(chunker);
    return NULL;
}

void weir_chunker_free(WeirChunker *chunker)
{
    if (!chunker)
        return;
    weir_input_close(chunker->transcoded);
    weir_buffer_clear(&chunker->head);
    weir_buffer_clear(&chunker->shown);
    weir_buffer_clear(&chunker->carry);
    g_clear_error(&chunker->failure);
    g_clear_pointer(&chunker->abandoned, g_hash_table_unref);
    g_free(chunker);
}

bool weir_chunker_declare_encoding(WeirChunker *chunker, const char *name, WeirError **error)
{
    if (!chunker->encoding && (chunker->encoding = encoding_check(name, error)))
        weir_detected(chunker->context, "encoding", chunker->encoding);
    return chunker->encoding;
}

static void learn_encoding(WeirChunker *chunker, WeirText text)
{
    if (chunker->encoding || text_is_ascii(text))
        return;
    chunker->encoding = encoding_guess(text);
    weir_detected(chunker->context, "encoding", chunker->encoding);
}

static WeirText padded(WeirBuffer *buffer)
{
    memset(weir_buffer_reserve(buffer, 0), 0, WEIR_PADDING);
    return (WeirText){buffer->data, buffer->size};
}

bool weir_chunker_peek(WeirChunker *chunker, size_t size, WeirText *head, bool *whole,
                       WeirError **error)
{
    WeirBuffer *held = &chunker->head;
    if (chunker->input->info.size >= 0)
        size = MIN(size, (size_t)chunker->input->info.size + 1);
    /* Asking for more than before shows that what a pipe had given was not enough. */
    bool insist = size > chunker->peeked;
    chunker->peeked = MAX(chunker->peeked, size);
    for (; held->size < size && !input_at_end(chunker->input); insist = true) {
        if (!input_read_patiently(chunker->input, held, size - held->size, insist, error))
            return false;
        if (memchr(held->data, '\n', held->size))
            break;
    }
    *whole = input_at_end(chunker->input);
    *head = padded(held);
    const char *line_end = *whole ? NULL : memrchr(head->data, '\n', head->size);
    learn_encoding(chunker,
                   line_end ? (WeirText){head->data, (size_t)(line_end - head->data)} : *head);
    if (is_converted(chunker->encoding)) {
        chunker->shown.size = 0;
        encoding_convert(chunker->encoding, *head, &chunker->shown);
        *head = padded(&chunker->shown);
    }
    return true;
}

/* The bytes that `size` bytes of the converted head came from. The place follows an ASCII
 * character, such as a line's end, so it is found by counting those. */
static size_t size_as_read(const WeirChunker *chunker, size_t size)
{
    char last = chunker->shown.data[size - 1];
    size_t count = 0, at = 0;
    for (size_t i = 0; i < size; i++)
        count += chunker->shown.data[i] == last;
    for (; count && at < chunker->head.size; at++)
        count -= chunker->head.data[at] == last;
    return at;
}

void weir_chunker_skip(WeirChunker *chunker, size_t size)
{
    if (!size)
        return;
    WeirBuffer *head = &chunker->head;
    if (is_converted(chunker->encoding)) {
        size_t shown = size;
        size = size_as_read(chunker, shown);
        memmove(chunker->shown.data, chunker->shown.data + shown, chunker->shown.size -= shown);
    }
    for (size_t i = 0; i < size; i++)
        chunker->line +=
            head->data[i] == '\n' || (head->data[i] == '\r' && head->data[i + 1] != '\n');
    memmove(head->data, head->data + size, head->size -= size);
}

/* What was peeked goes back to the input, so that chunks have their size from the first. */
static void start_claiming(WeirChunker *chunker)
{
    WeirInput *input = chunker->input;
    if (input->ahead.size > input->ahead_used)
        weir_buffer_append(&chunker->head, input->ahead.data + input->ahead_used,
                           input->ahead.size - input->ahead_used);
    weir_buffer_clear(&input->ahead);
    input->ahead = chunker->head;
    input->ahead_used = 0;
    chunker->head = (WeirBuffer){0};
    chunker->ranged = input->class.read_at && input->info.cheap && !input->ended;
    chunker->offset = input->position - (int64_t)input->ahead.size;
}

static bool read_block(WeirChunker *chunker, Chunk *chunk, GError **error)
{
    WeirInput *input = chunker->input;
    size_t size = chunker->block_size;
    if (input->ended)
        size = MIN(size, input->ahead.size - input->ahead_used);
    weir_buffer_reserve(&chunk->bytes, HEADROOM + size);
    WeirBuffer block = {chunk->bytes.data + HEADROOM, 0, size};
    if (input->run && input->class.wait && !input_wait(input, input_patience(input)))
        input->run->paused = true;
    if (!input_read_patiently(input, &block, size, true, error))
        return false;
    chunk->offset = -1;
    chunk->block_size = block.size;
    chunk->public.last = input_at_end(input);
    return true;
}

bool weir_chunker_next(WeirChunker *chunker, WeirChunk **claimed, WeirError **error)
{
    *claimed = NULL;
    if (chunker->claimed_last)
        return true;
    if (!chunker->claimed)
        start_claiming(chunker);
    Chunk *chunk = g_atomic_rc_box_new0(Chunk);
    if (chunker->ranged) {
        size_t left = (size_t)(chunker->input->info.size - chunker->offset);
        chunk->offset = chunker->offset;
        chunk->block_size = MIN(left, chunker->block_size);
        chunk->public.last = left == chunk->block_size;
        chunker->offset += (int64_t)chunk->block_size;
    } else if (!read_block(chunker, chunk, error)) {
        weir_chunk_unref(&chunk->public);
        return false;
    }
    chunk->chunker = chunker;
    chunk->number = chunker->claimed++;
    chunker->claimed_last = chunk->public.last;
    *claimed = &chunk->public;
    return true;
}

/* False if a chunk before this one was released, so that no turn will come. */
static bool wait_for_turn(WeirChunker *chunker, size_t number)
{
    for (int i = 0; i < SPINS && chunker->turn != number; i++)
        continue;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&chunker->mutex);
    while (chunker->turn != number) {
        if (chunker->abandoned &&
            g_hash_table_contains(chunker->abandoned, GSIZE_TO_POINTER(chunker->turn)))
            return false;
        g_cond_wait(&chunker->turned, &chunker->mutex);
    }
    return true;
}

static void pass_turn(WeirChunker *chunker)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&chunker->mutex);
    chunker->turn++;
    g_cond_broadcast(&chunker->turned);
}

/* The carried bytes and the block, side by side. A long carry becomes the chunk's own buffer. */
static void join_carry(WeirChunker *chunker, Chunk *chunk)
{
    WeirBuffer *carry = &chunker->carry;
    char *block = chunk->bytes.data + HEADROOM;
    chunk->public.size = carry->size + chunk->block_size;
    if (carry->size <= HEADROOM) {
        chunk->public.data = block - carry->size;
        if (carry->size)
            memcpy(chunk->public.data, carry->data, carry->size);
        carry->size = 0;
    } else {
        weir_buffer_append(carry, block, chunk->block_size);
        weir_buffer_clear(&chunk->bytes);
        chunk->bytes = *carry;
        *carry = (WeirBuffer){0};
        chunk->public.data = chunk->bytes.data;
    }
    memset(chunk->public.data + chunk->public.size, 0, WEIR_PADDING);
}

static void cut_chunk(WeirChunker *chunker, Chunk *chunk)
{
    WeirChunk *public = &chunk->public;
    bool owns_carry = chunker->carry.size > HEADROOM;
    join_carry(chunker, chunk);
    WeirText text = {public->data, public->size};
    /* A long record is looked at again only when it has doubled, which keeps the work linear. */
    bool looks = public->last || text.size >= chunker->cut_again_at;
    WeirCut cut = looks ? chunker->cutter(chunker->data, text, public->last) : (WeirCut){0};
    public->size = public->last ? text.size : cut.size;
    public->first_line = chunker->line;
    public->first_row = chunker->row;
    chunker->line += cut.lines;
    chunker->row += cut.rows;
    if (looks)
        chunker->cut_again_at =
            !public->size && owns_carry ? MIN(text.size * 2, chunker->max_record_size) : 0;

    if (!public->size && owns_carry) {
        chunker->carry = chunk->bytes;
        chunk->bytes = (WeirBuffer){0};
        public->data = weir_buffer_reserve(&chunk->bytes, 0);
    } else {
        weir_buffer_append(&chunker->carry, text.data + public->size, text.size - public->size);
    }
    memset(public->data + public->size, 0, WEIR_PADDING);
    if (chunker->carry.size > chunker->max_record_size)
        weir_fail(&chunker->failure,
                  "line %" G_GINT64_FORMAT
                  ": the record is longer than %zu bytes; look for a quote "
                  "or bracket that is never closed, or raise --max-record-size",
                  chunker->line, chunker->max_record_size);
    learn_encoding(chunker, (WeirText){public->data, public->size});
}

static void make_utf8(Chunk *chunk, const char *encoding)
{
    WeirChunk *public = &chunk->public;
    if (!is_converted(encoding)) {
        public->unchecked_text = encoding && !weir_utf8_is_valid(public->data, public->size);
        return;
    }
    WeirBuffer converted = {0};
    weir_buffer_reserve(&converted, public->size + public->size / 4);
    public->unchecked_text =
        !encoding_convert(encoding, (WeirText){public->data, public->size}, &converted);
    weir_buffer_clear(&chunk->bytes);
    chunk->bytes = converted;
    public->size = padded(&chunk->bytes).size;
    public->data = chunk->bytes.data;
}

bool weir_chunk_load(WeirChunk *public, WeirError **error)
{
    Chunk *chunk = (Chunk *)public;
    WeirChunker *chunker = chunk->chunker;
    GError *failure = NULL;
    if (chunk->offset >= 0) {
        char *block = weir_buffer_reserve(&chunk->bytes, HEADROOM + chunk->block_size) + HEADROOM;
        weir_input_read_at(chunker->input, chunk->offset, block, chunk->block_size, &failure);
    }
    if (!wait_for_turn(chunker, chunk->number)) {
        g_clear_error(&failure);
        return weir_fail_as(error, WEIR_ERROR_CANCELLED, "the read was given up");
    }
    chunk->chunker = NULL;
    if (failure && !chunker->failure)
        chunker->failure = g_steal_pointer(&failure);
    g_clear_error(&failure);
    if (!chunker->failure)
        cut_chunk(chunker, chunk);
    failure = chunker->failure ? g_error_copy(chunker->failure) : NULL;
    const char *encoding = chunker->encoding;
    pass_turn(chunker);
    if (failure) {
        g_propagate_error(error, failure);
        return false;
    }
    make_utf8(chunk, encoding);
    return true;
}

static void chunk_clear(void *data)
{
    Chunk *chunk = data;
    weir_buffer_clear(&chunk->bytes);
    WeirChunker *chunker = chunk->chunker;
    if (!chunker)
        return;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&chunker->mutex);
    if (!chunker->abandoned)
        chunker->abandoned = g_hash_table_new(NULL, NULL);
    g_hash_table_add(chunker->abandoned, GSIZE_TO_POINTER(chunk->number));
    g_cond_broadcast(&chunker->turned);
}

void weir_chunk_unref(WeirChunk *chunk)
{
    if (chunk)
        g_atomic_rc_box_release_full(chunk, chunk_clear);
}

static void release_chunk(void *chunk)
{
    weir_chunk_unref(chunk);
}

WeirColumn *weir_chunk_new_cells(WeirChunk *chunk, size_t capacity)
{
    return weir_column_new_cells_over((WeirText){chunk->data, chunk->size}, capacity, release_chunk,
                                      g_atomic_rc_box_acquire(chunk));
}
