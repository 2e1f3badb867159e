#include "exec/file_sink.h"

#include "exec/file_writer.h"
#include <unistd.h>

#define TERMINAL_FORMAT "table"
#define DEFAULT_FORMAT "csv"

typedef struct {
    FileWriter writer;
    Part *part;
    bool released;
} FileSink;

bool endpoint_writes_folder(const Endpoint *endpoint)
{
    return endpoint->write->partition_by || endpoint->write->max_file_size ||
           (g_str_has_suffix(endpoint->url, "/") && !g_str_has_suffix(endpoint->url, "://"));
}

bool file_sink_choose_format(Endpoint *endpoint, GError **error)
{
    bool piped = g_str_equal(endpoint->url, "-"), on_terminal = piped && isatty(STDOUT_FILENO);
    if (piped && endpoint_writes_folder(endpoint))
        return weir_fail(error, "partition_by and max_file_size write a folder; name one with -e");
    g_auto(NameParts) name = {0};
    name_parts_read(&name, endpoint->url, ROLE_READER);
    if (!name.archive && !endpoint->format && name.format && name.format->roles[ROLE_SINK].present)
        return weir_fail(error, "to load a database, write %s:///%s and name a table with --table",
                         name.format->name, endpoint->url);
    if (name.archive || (!endpoint->format && name.format))
        return weir_fail(error, "%s files can be read but not written",
                         (name.archive ? name.archive : name.format)->name);
    if (!endpoint->format)
        endpoint->format = registry_require(
            ROLE_WRITER, on_terminal ? TERMINAL_FORMAT : DEFAULT_FORMAT, "format", error);
    if (endpoint->format && on_terminal &&
        (endpoint->format->flags & WEIR_FORMAT_BINARY || endpoint->codec))
        return weir_fail(error, "binary output is not for a terminal; name a file with -e");
    return endpoint->format != NULL;
}

static void close_sink(void *self)
{
    FileSink *sink = self;
    part_free(sink->part);
    file_writer_close(&sink->writer);
    g_free(sink);
}

static void *open_sink(const WeirSinkRequest *request, GError **error)
{
    FileSink *sink = g_new0(FileSink, 1);
    if (file_writer_open(&sink->writer, (Sink *)request->config, error))
        return sink;
    close_sink(sink);
    return NULL;
}

static bool plan(void *self, const WeirSchema *schema, WeirBuffer *text, GError **error)
{
    FileSink *sink = self;
    weir_buffer_printf(text, "write one %s file\n", sink->writer.sink->endpoint->format->name);
    return file_writer_begin(&sink->writer, schema, error);
}

static bool begin(void *self, const WeirSchema *schema, GError **error)
{
    FileSink *sink = self;
    const Sink *owner = sink->writer.sink;
    uint32_t flags = owner->never_overwrites ? WEIR_OUTPUT_NEW : 0;
    return file_writer_begin(&sink->writer, schema, error) &&
           (sink->part = part_open(&sink->writer, owner->endpoint->url, flags, false, error));
}

static size_t group_bytes(void *self)
{
    return file_writer_group_bytes(&((FileSink *)self)->writer);
}

static bool encode(void *self, WeirPiece *piece, GError **error)
{
    return file_writer_encode(&((FileSink *)self)->writer, piece, error);
}

static bool write_piece(void *self, const WeirPiece *piece, GError **error)
{
    FileSink *sink = self;
    return part_append(sink->part, piece, error) &&
           (!sink->released || output_flush(sink->part->output, error));
}

static bool prepare(void *self, GError **error)
{
    return part_finish(((FileSink *)self)->part, error);
}

static bool commit(void *self, GError **error)
{
    const Part *part = ((FileSink *)self)->part;
    return !part || output_commit(part->output, error);
}

static bool is_held(void *self)
{
    FileSink *sink = self;
    return sink->part && output_is_stream(sink->part->output) && !sink->released;
}

static bool release(void *self, GError **error)
{
    FileSink *sink = self;
    sink->released = true;
    return output_release(sink->part->output, error);
}

static void list_files(void *self, void (*found)(void *data, const char *url), void *data)
{
    const Part *part = ((FileSink *)self)->part;
    if (part && !output_is_stream(part->output) && !g_str_equal(part->url, "-") &&
        part->writer->storage.class->remove)
        found(data, part->url);
}

const SinkClass file_sink_class = {
    .base = {sizeof(WeirSinkClass), .open = open_sink, .can_roll_back = sink_always_rolls_back,
             .plan = plan, .begin = begin, .group_bytes = group_bytes, .encode = encode,
             .write = write_piece, .prepare = prepare, .commit = commit, .close = close_sink},
    .is_held = is_held,
    .release = release,
    .list_files = list_files,
};
