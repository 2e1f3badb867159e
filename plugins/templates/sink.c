/* A sink of rows, for example:///PATH URLs. It writes JSON lines to a file that appears at the
 * commit: replace that with your system's transaction. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weir/plugin.h>

typedef struct {
    const char *path;
    WeirBuffer draft; /* the file's name until the commit */
    FILE *file;
} Sink;

/* Connect here, but change nothing yet. */
static void *open_sink(const WeirSinkRequest *request, WeirError **error)
{
    const char *slashes = strstr(request->url, ":///");
    Sink *sink = slashes && slashes[4] ? calloc(1, sizeof *sink) : NULL;
    if (!sink) {
        weir_fail(error, "the URL must be example:///PATH");
        return NULL;
    }
    sink->path = weir_local_path(request->context, slashes + 4);
    weir_buffer_printf(&sink->draft, "%s.%s", sink->path, weir_run_id(request->context));
    return sink;
}

static bool can_roll_back(void *self)
{
    return true;
}

static bool begin(void *self, const WeirSchema *schema, WeirError **error)
{
    Sink *sink = self;
    sink->file = fopen(weir_buffer_string(&sink->draft), "w");
    return sink->file || weir_fail_errno(error, "cannot create %s", sink->path);
}

/* Runs on many threads at once, so do the costly work here. */
static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    for (size_t row = 0; row < piece->batches[0]->length; row++) {
        weir_json_append_row(&piece->bytes, piece->batches[0], row);
        weir_buffer_append_string(&piece->bytes, "\n");
    }
    return true;
}

/* Gets the pieces in order, one at a time. */
static bool write_piece(void *self, const WeirPiece *piece, WeirError **error)
{
    return fwrite(piece->bytes.data, 1, piece->bytes.size, ((Sink *)self)->file) ==
               piece->bytes.size ||
           weir_fail_errno(error, "cannot write");
}

/* Everything that can fail, short of publishing. */
static bool prepare(void *self, WeirError **error)
{
    return fflush(((Sink *)self)->file) == 0 || weir_fail_errno(error, "cannot write");
}

static bool commit(void *self, WeirError **error)
{
    Sink *sink = self;
    return !sink->file || rename(sink->draft.data, sink->path) == 0 ||
           weir_fail_errno(error, "cannot publish");
}

/* Without a commit before it, this is the abort. */
static void close_sink(void *self)
{
    Sink *sink = self;
    if (sink->file) {
        fclose(sink->file);
        remove(sink->draft.data);
    }
    weir_buffer_clear(&sink->draft);
    free(sink);
}

static const WeirSinkClass sink_class = {
    .size = sizeof sink_class,
    .open = open_sink,
    .can_roll_back = can_roll_back,
    .begin = begin,
    .encode = encode,
    .write = write_piece,
    .prepare = prepare,
    .commit = commit,
    .close = close_sink,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "example",
    .summary = "Writes rows as JSON lines",
    .schemes = "example",
    .sink = &sink_class,
};

WEIR_MODULE(&plugin)
