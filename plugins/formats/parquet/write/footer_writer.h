/* Collects the metadata of one file's row groups, and ends the file with it. */
#ifndef PARQUET_FOOTER_WRITER_H
#define PARQUET_FOOTER_WRITER_H

#include "chunk_writer.h"

typedef struct FooterWriter FooterWriter;

FooterWriter *footer_writer_new(WeirContext *context, const Plan *plan, Codec codec);
/* `notes` has, for each row group, its rows as an int64_t and then the note of each leaf. The first
 * group starts at `position` in the file. */
bool footer_writer_add(FooterWriter *footer, const WeirBuffer *notes, int64_t position,
                       WeirError **error);
bool footer_writer_finish(FooterWriter *footer, WeirOutput *output, WeirError **error);
void footer_writer_free(FooterWriter *footer);

#endif
