/* Settles a file's dialect and columns from its first rows, where the options do not. */
#pragma once

#include "config.h"
#include "table.h"

/* Fills the table, and passes over what lies above the first row of data. `usual` is the
 * delimiter that the format's name promises; a space for fixed-width text. */
bool detect_table(const ReaderConfig *config, const char *usual, WeirContext *context,
                  WeirChunker *chunker, Table *table, GError **error);
