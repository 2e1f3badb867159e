/* Bytes that a run puts aside: the first few megabytes in memory, the rest in one private file.
 * One file serves all, so that ten thousand spools need one descriptor. */
#pragma once

#include <glib.h>
#include <weir/base.h>

typedef struct SpoolStore SpoolStore;

SpoolStore *spool_store_new(void);
void spool_store_free(SpoolStore *store);

/* A sequence of bytes that grows at its end. The caller locks; the store has its own lock. */
typedef struct {
    SpoolStore *store;
    GArray *extents;
    int64_t size;
} Spool;

bool spool_append(Spool *spool, const void *data, size_t size, GError **error);
bool spool_read(const Spool *spool, int64_t offset, void *data, size_t size, GError **error);
/* Empties it, and gives its disk space back. */
void spool_clear(Spool *spool);

/* A file in the temporary folder that only its owner can read. With `path` it has a name, which
 * the caller removes. */
int private_file_open(char **path, GError **error);
bool file_write_at(int descriptor, int64_t offset, const void *data, size_t size, GError **error);
bool file_read_at(int descriptor, int64_t offset, void *data, size_t size, GError **error);
