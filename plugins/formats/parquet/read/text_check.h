/* Nothing makes a writer put UTF-8 in a string column, or JSON in a JSON one. */
#ifndef PARQUET_TEXT_CHECK_H
#define PARQUET_TEXT_CHECK_H

#include "../format.h"

/* Replaces the batch with one in which text is UTF-8, and JSON is valid and compact. Each row with
 * a value that is not so becomes a fault. */
void batch_mend_text(WeirBatch **batch);

#endif
