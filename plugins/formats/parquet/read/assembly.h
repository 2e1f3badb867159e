/* Puts nested values together, as JSON, from the levels and values of their leaves. */
#ifndef PARQUET_ASSEMBLY_H
#define PARQUET_ASSEMBLY_H

#include "chunk_reader.h"
#include "tree.h"

typedef struct Assembly Assembly;

/* `readers` has one for each leaf of the node. */
Assembly *assembly_new(const Node *node, ChunkReader *readers);
/* `rows` rows, or fewer once they take `room` bytes. Their text is not yet known to be UTF-8. */
WeirColumn *assembly_read_rows(Assembly *assembly, size_t rows, size_t room, WeirError **error);
/* After the row group's last row: fails if entries are left over. */
bool assembly_finish(Assembly *assembly, WeirError **error);
void assembly_free(Assembly *assembly);

#endif
