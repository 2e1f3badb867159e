#include "state/checkpoint.h"

#include <string.h>

/* A later format needs a reader for each earlier one, and a test of it. */
enum { FORMAT_VERSION = 1 };

static size_t header_size(WeirText checkpoint)
{
    const char *end = memchr(checkpoint.data, '\n', checkpoint.size);
    return end ? (size_t)(end + 1 - checkpoint.data) : checkpoint.size;
}

static size_t body_size(const json_t *facts)
{
    return (size_t)json_integer_value(json_object_get(facts, "bytes"));
}

json_t *checkpoint_header(WeirText checkpoint, GError **error)
{
    if (!checkpoint.size)
        return json_object();
    size_t size = header_size(checkpoint);
    json_auto_t *header = json_loadb(checkpoint.data, size, 0, NULL);
    json_int_t version = json_integer_value(json_object_get(header, "version"));
    const char *source;
    json_t *facts;
    json_object_foreach (json_object_get(header, "sources"), source, facts)
        size += MIN(body_size(facts), checkpoint.size + 1);
    if (version > FORMAT_VERSION)
        weir_fail(error, "the checkpoint has format %d, which needs a later weir", (int)version);
    else if (version < 1 || size != checkpoint.size)
        weir_fail(error, "the checkpoint is damaged; --full-refresh loads everything again");
    else
        return json_incref(header);
    return NULL;
}

Mark checkpoint_mark(json_t *header, WeirText checkpoint, const char *source)
{
    size_t offset = checkpoint.size ? header_size(checkpoint) : 0;
    const char *name;
    json_t *facts;
    json_object_foreach (json_object_get(header, "sources"), name, facts) {
        if (g_str_equal(name, source))
            return (Mark){facts, {checkpoint.data + offset, body_size(facts)}};
        offset += body_size(facts);
    }
    return (Mark){NULL, {"", 0}};
}

void checkpoint_start(CheckpointWriter *writer, const char *identity)
{
    *writer = (CheckpointWriter){
        json_pack("{s:i, s:s, s:{}}", "version", FORMAT_VERSION, "identity", identity, "sources")};
}

void checkpoint_add_mark(CheckpointWriter *writer, const char *source, json_t *facts)
{
    json_object_set_new(facts, "bytes",
                        json_integer((json_int_t)(writer->bodies.size - writer->marked)));
    json_object_set_new(json_object_get(writer->header, "sources"), source, facts);
    writer->marked = writer->bodies.size;
}

void checkpoint_finish(CheckpointWriter *writer, WeirBuffer *out)
{
    g_autofree char *header = json_dumps(writer->header, JSON_COMPACT | JSON_ENSURE_ASCII);
    weir_buffer_printf(out, "%s\n", header);
    weir_buffer_append(out, writer->bodies.data, writer->bodies.size);
    json_decref(writer->header);
    weir_buffer_clear(&writer->bodies);
}
