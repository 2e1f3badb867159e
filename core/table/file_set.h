/* The files of one table: a file, a folder, a glob, the pages of an API or an archive's members. */
#pragma once

#include "table/reader.h"
#include "table/storage.h"

typedef struct FileSet FileSet;

/* Lists the files. Finding none is an error unless the source is incremental. */
FileSet *file_set_new(WeirContext *context, const Endpoint *endpoint, GError **error);
void file_set_free(FileSet *set);

/* It can grow while it is read, as pages lead to more. */
size_t file_set_count(FileSet *set);
WeirEntry file_set_entry(FileSet *set, size_t index);
/* Drops the files whose flag is false. */
void file_set_keep(FileSet *set, const bool *keep);
/* The sum of the sizes, or -1. */
int64_t file_set_size(FileSet *set);
/* The flags of the first format that was opened. */
uint32_t file_set_format_flags(FileSet *set);
/* Whether the one file that was opened is all there is to the table. */
bool file_set_is_single(FileSet *set);
/* A row for each file, with its key=value folders as cells; NULL if there are none. */
const WeirBatch *file_set_partitions(FileSet *set);

/* A file's bytes as they are stored. A pipe or download is fetched once, however often it is read.
 */
WeirInput *file_set_open_bytes(FileSet *set, size_t index, GError **error);

typedef struct {
    Reader *reader;
    WeirInput *input;
    void *members; /* for an archive */
} OpenFile;

bool file_set_open(FileSet *set, size_t index, OpenFile *file, GError **error);
/* After its last row: fails if the file changed while it was read. */
bool open_file_verify(const OpenFile *file, GError **error);
void open_file_close(OpenFile *file);
/* The file's name in messages. */
const char *file_set_name(FileSet *set, size_t index);
