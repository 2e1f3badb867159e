/* Sorts rows into key=value folders. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct Partitioner Partitioner;

/* `keys` ends in NULL, or is NULL. The schema must outlive the partitioner. */
Partitioner *partitioner_new(const WeirSchema *schema, const char *const *keys, GError **error);
void partitioner_free(Partitioner *partitioner);
/* The columns that the files hold: all but the keys. */
const WeirSchema *partitioner_schema(const Partitioner *partitioner);

typedef struct {
    char *folder; /* "a=1/b=2/", or "" */
    GPtrArray *batches;
    WeirBatch *gathering; /* the last of them, while rows may still be added to it */
} Partition;

/* Of Partition, in the order first met. Any thread. */
GPtrArray *partitioner_split(const Partitioner *partitioner, WeirBatch *const *batches,
                             size_t count);
