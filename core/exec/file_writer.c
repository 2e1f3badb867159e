#include "exec/file_writer.h"

bool file_writer_open(FileWriter *writer, Sink *sink, GError **error)
{
    const Endpoint *endpoint = sink->endpoint;
    *writer = (FileWriter){sink, .request = sink->request};
    const WeirPlugin *format, *codec = NULL;
    writer->request.config =
        endpoint_config(endpoint, endpoint->format, ROLE_WRITER, &format, error);
    if (!writer->request.config ||
        (endpoint->codec && !(codec = manifest_load(endpoint->codec, error))) ||
        !storage_open(&writer->storage, sink->context, endpoint, error))
        return false;
    writer->class = format->writer;
    writer->codec = codec ? codec->codec : NULL;
    if (codec && !writer->codec->compress)
        return weir_fail(error, "%s can be read but not written", codec->name);
    return writer->storage.class->open_output ||
           weir_fail(error, "the %s plugin can read but not write", endpoint->plugin->name);
}

bool file_writer_begin(FileWriter *writer, const WeirSchema *schema, GError **error)
{
    writer->request.schema = schema;
    return (writer->self = writer->class->open(&writer->request, error)) != NULL;
}

size_t file_writer_group_bytes(FileWriter *writer)
{
    return writer->class->group_bytes ? writer->class->group_bytes(writer->self) : 0;
}

static bool compresses_pieces(const FileWriter *writer)
{
    return writer->codec && !writer->class->append;
}

/* A piece that is compressed here notes the size that it had. */
bool file_writer_encode(FileWriter *writer, WeirPiece *piece, GError **error)
{
    if (writer->class->encode && !writer->class->encode(writer->self, piece, error))
        return false;
    if (!compresses_pieces(writer))
        return true;
    g_auto(WeirBuffer) plain = piece->bytes;
    piece->bytes = (WeirBuffer){0};
    piece->notes.size = 0;
    weir_buffer_append(&piece->notes, &plain.size, sizeof plain.size);
    return !plain.size ||
           writer->codec->compress((WeirText){plain.data, plain.size}, &piece->bytes, error);
}

void file_writer_close(FileWriter *writer)
{
    if (writer->self)
        writer->class->close(writer->self);
    config_free((void *)writer->request.config);
    storage_close(&writer->storage);
}

static WeirOutput *open_stored(void *data, GError **error)
{
    const Part *part = data;
    const Storage *storage = &part->writer->storage;
    return storage->class->open_output(storage->self, part->url, part->flags, error);
}

Part *part_open(FileWriter *writer, const char *url, uint32_t flags, bool deferred, GError **error)
{
    Part *part = g_new(Part, 1);
    *part = (Part){writer, g_strdup(url), flags};
    part->output = deferred ? output_defer(writer->sink->context->run, open_stored, part)
                            : open_stored(part, error);
    if (part->output)
        output_compress(part->output, writer->codec);
    if (part->output && (!writer->class->begin ||
                         writer->class->begin(writer->self, part->output, &part->state, error)))
        return part;
    part_free(part);
    return NULL;
}

bool part_append(Part *part, const WeirPiece *piece, GError **error)
{
    const FileWriter *writer = part->writer;
    for (size_t i = 0; i < piece->batch_count; i++)
        part->rows += (int64_t)piece->batches[i]->length;
    if (writer->class->append)
        return writer->class->append(writer->self, part->state, part->output, piece, error);
    WeirText bytes = {piece->bytes.data, piece->bytes.size};
    if (compresses_pieces(writer))
        return output_write_compressed(part->output, bytes, *(size_t *)piece->notes.data, error);
    return weir_output_write(part->output, bytes.data, bytes.size, error);
}

static void free_state(Part *part)
{
    if (part->state && part->writer->class->free_file)
        part->writer->class->free_file(part->writer->self, g_steal_pointer(&part->state));
}

bool part_finish(Part *part, GError **error)
{
    const FileWriter *writer = part->writer;
    if (part->finished)
        return true;
    part->finished = true;
    if (writer->class->finish &&
        !writer->class->finish(writer->self, part->state, part->output, error))
        return false;
    free_state(part);
    return output_prepare(part->output, error);
}

void part_free(Part *part)
{
    if (!part)
        return;
    free_state(part);
    output_close(part->output);
    g_free(part->url);
    g_free(part);
}
