/* A format, a codec and a storage plugin, joined to write files. */
#pragma once

#include "exec/sink.h"
#include "io/output.h"
#include "table/storage.h"

typedef struct {
    Sink *sink;
    Storage storage;
    const WeirWriterClass *class;
    const WeirCodecClass *codec;
    WeirSinkRequest request;
    void *self; /* once it has its schema */
} FileWriter;

bool file_writer_open(FileWriter *writer, Sink *sink, GError **error);
bool file_writer_begin(FileWriter *writer, const WeirSchema *schema, GError **error);
size_t file_writer_group_bytes(FileWriter *writer);
/* Any thread. */
bool file_writer_encode(FileWriter *writer, WeirPiece *piece, GError **error);
/* After its parts are freed. */
void file_writer_close(FileWriter *writer);

/* One file. */
typedef struct {
    FileWriter *writer;
    char *url;
    uint32_t flags;
    WeirOutput *output;
    void *state;
    int64_t rows;
    bool finished;
} Part;

/* A deferred part takes no descriptor or connection until it is finished. */
Part *part_open(FileWriter *writer, const char *url, uint32_t flags, bool deferred, GError **error);
bool part_append(Part *part, const WeirPiece *piece, GError **error);
/* Ends the format, and prepares the output. */
bool part_finish(Part *part, GError **error);
void part_free(Part *part);
