#include "io/output.h"

#include "plugin/module.h"
#include "run/spool_store.h"

enum { BUFFER_SIZE = 32 << 10, MEMBER_SIZE = 1 << 20 };

struct WeirOutput {
    WeirOutputClass class;
    void *self;
    const WeirCodecClass *codec;
    WeirBuffer pending;
    int64_t position, stored;
};

WeirOutput *weir_output_new(const WeirOutputClass *class_, void *self)
{
    WeirOutput *output = g_new0(WeirOutput, 1);
    table_copy_stamped(&output->class, sizeof output->class, class_);
    output->self = self;
    return output;
}

void output_compress(WeirOutput *output, const WeirCodecClass *codec)
{
    output->codec = codec;
}

static bool store(WeirOutput *output, WeirText data, GError **error)
{
    output->stored += (int64_t)data.size;
    return output->class.write(output->self, data.data, data.size, error);
}

static bool pass_on(WeirOutput *output, WeirText data, GError **error)
{
    if (!output->codec)
        return store(output, data, error);
    g_auto(WeirBuffer) member = {0};
    return output->codec->compress(data, &member, error) &&
           store(output, (WeirText){member.data, member.size}, error);
}

bool output_flush(WeirOutput *output, GError **error)
{
    g_auto(WeirBuffer) pending = output->pending;
    output->pending = (WeirBuffer){0};
    return !pending.size || pass_on(output, (WeirText){pending.data, pending.size}, error);
}

bool weir_output_write(WeirOutput *output, const void *data, size_t size, WeirError **error)
{
    size_t enough = output->codec ? MEMBER_SIZE : BUFFER_SIZE;
    output->position += (int64_t)size;
    if (size >= enough)
        return output_flush(output, error) && pass_on(output, (WeirText){data, size}, error);
    weir_buffer_append(&output->pending, data, size);
    return output->pending.size < enough || output_flush(output, error);
}

bool output_write_compressed(WeirOutput *output, WeirText data, size_t plain_size, GError **error)
{
    output->position += (int64_t)plain_size;
    return output_flush(output, error) && store(output, data, error);
}

int64_t weir_output_position(const WeirOutput *output)
{
    return output->position;
}

int64_t output_stored_size(const WeirOutput *output)
{
    return output->stored + (int64_t)output->pending.size;
}

bool output_is_stream(const WeirOutput *output)
{
    return output->class.release != NULL;
}

bool output_release(WeirOutput *output, GError **error)
{
    return output_flush(output, error) && output->class.release(output->self, error);
}

bool output_prepare(WeirOutput *output, GError **error)
{
    /* Even with no data, a compressed file needs one member. */
    if (output->codec && !output->position && !pass_on(output, (WeirText){"", 0}, error))
        return false;
    return output_flush(output, error) &&
           (!output->class.prepare || output->class.prepare(output->self, error));
}

bool output_commit(WeirOutput *output, GError **error)
{
    return !output->class.commit || output->class.commit(output->self, error);
}

void output_close(WeirOutput *output)
{
    if (!output)
        return;
    if (output->class.close)
        output->class.close(output->self);
    weir_buffer_clear(&output->pending);
    g_free(output);
}

typedef struct {
    Spool bytes;
    WeirOutput *(*open)(void *data, GError **error);
    void *data;
    WeirOutput *real;
} Deferred;

static bool deferred_write(void *self, const void *data, size_t size, GError **error)
{
    return spool_append(&((Deferred *)self)->bytes, data, size, error);
}

static bool deferred_prepare(void *self, GError **error)
{
    Deferred *deferred = self;
    if (!(deferred->real = deferred->open(deferred->data, error)))
        return false;
    g_autofree char *block = g_malloc(MEMBER_SIZE);
    for (int64_t offset = 0; offset < deferred->bytes.size; offset += MEMBER_SIZE) {
        size_t size = (size_t)MIN(MEMBER_SIZE, deferred->bytes.size - offset);
        if (!spool_read(&deferred->bytes, offset, block, size, error) ||
            !weir_output_write(deferred->real, block, size, error))
            return false;
    }
    spool_clear(&deferred->bytes);
    return output_prepare(deferred->real, error);
}

static bool deferred_commit(void *self, GError **error)
{
    return output_commit(((Deferred *)self)->real, error);
}

static void deferred_close(void *self)
{
    Deferred *deferred = self;
    spool_clear(&deferred->bytes);
    output_close(deferred->real);
    g_free(deferred);
}

WeirOutput *output_defer(Run *run, WeirOutput *(*open)(void *data, GError **error), void *data)
{
    static const WeirOutputClass class = {sizeof class, deferred_write, deferred_prepare,
                                          deferred_commit, deferred_close};
    Deferred deferred = {.bytes.store = run->spools, .open = open, .data = data};
    return weir_output_new(&class, g_memdup2(&deferred, sizeof deferred));
}
