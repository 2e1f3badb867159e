#include "arrow.h"

static const WeirPlugin file = {
    .size = sizeof file,
    .name = "arrow",
    .aliases = "feather|ipc",
    .summary = "Apache Arrow IPC files (Feather version 2)",
    .flags = WEIR_FORMAT_NESTED | WEIR_FORMAT_BINARY,
    .suffixes = "arrow|feather|ipc|arrow_file",
    /* A file; a stream, which has the same reader; and Feather 1, to be refused by name. */
    .magic = "4152524f57310000|ffffffff|46454131",
    .media_types = "application/vnd.apache.arrow.file",
    .reader = &arrow_reader,
    .writer = &arrow_file_writer,
};

static const WeirPlugin stream = {
    .size = sizeof stream,
    .name = "arrows",
    .aliases = "arrow_stream",
    .summary = "Apache Arrow IPC streams",
    .flags = WEIR_FORMAT_NESTED | WEIR_FORMAT_BINARY,
    .suffixes = "arrows",
    .media_types = "application/vnd.apache.arrow.stream",
    .probe = ipc_probe_stream,
    .reader = &arrow_reader,
    .writer = &arrow_stream_writer,
};

WEIR_MODULE(&file, &stream)
