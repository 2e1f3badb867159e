/* Cuts the text into chunks of whole records. Rows that may turn out to be the file's footer or
 * its padding are held back, so that they all lie in the last chunk. */
#pragma once

#include "table.h"

/* A WeirCutter, whose data is a Table. */
WeirCut cutter_cut(void *data, WeirText text, bool last);

/* Where the last `rows` records that are not blank begin. */
size_t cutter_footer_start(const Dialect *dialect, int64_t rows, WeirText text);
/* The size of the last chunk without its footer and padding. Sets the rows of padding. */
size_t cutter_trim_end(const Table *table, WeirText text, int64_t *padding_rows);
