/* One open instance of a WeirSourceClass, with its optional calls filled in. It names the source
 * in batches and errors, and counts rows where the source does not. */
#pragma once

#include "run/run.h"

typedef struct Reader Reader;

/* `name` lasts as long as the run; with NULL, batches and errors are left as they are. */
Reader *reader_open(const WeirSourceClass *class, const WeirSourceRequest *request,
                    const char *name, GError **error);
void reader_close(Reader *reader);

const WeirSchema *reader_schema(Reader *reader);
void reader_hint(Reader *reader, const WeirHints *hints);
WeirStep reader_next_split(Reader *reader, void **split, GError **error);
WeirStep reader_read(Reader *reader, void *split, WeirBatch **batch, GError **error);
void reader_free_split(Reader *reader, void *split);

bool schema_has_cells(const WeirSchema *schema);
/* The column's position; or -1, and an error that `option` names no column, with the nearest. */
ptrdiff_t schema_require(const WeirSchema *schema, const char *name, const char *option,
                         GError **error);
/* Adds the faults of `from` to a batch that was made from it. */
void batch_carry_faults(WeirBatch *batch, const WeirBatch *from);
