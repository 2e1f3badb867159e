/* The easy way to make a batch: line by line, from named cells in any order. */
#ifndef WEIR_RECORDS_H
#define WEIR_RECORDS_H

#include <weir/chunker.h>

typedef struct WeirRecords WeirRecords;

/* Rows and lines are numbered from the chunk's; it may be NULL for a source that has none. */
WEIR_API WeirRecords *weir_records_new(const WeirChunk *chunk);
/* Adds a cell to the row under way, copying it. A name that the row has already gets _2, _3... */
WEIR_API void weir_records_add(WeirRecords *records, WeirText name, WeirCellKind kind,
                               WeirText value);
/* Ends the row. With a `problem` it is a bad row instead, and `line` is what the error log shows.
 * A line with no cells and no problem is passed over. */
WEIR_API void weir_records_end(WeirRecords *records, WeirText line, const char *problem);
/* Frees the builder. */
WEIR_API WeirBatch *weir_records_finish(WeirRecords *records);

/* A WeirCutter for formats with a record on each line. */
WEIR_API WeirCut weir_cut_lines(void *data, WeirText text, bool last);
/* Takes the next line off `rest`, without its LF or CRLF. False when none is left. */
WEIR_API bool weir_next_line(WeirText *rest, WeirText *line);

#endif
