/* Settles a file's dialect and columns from its first rows, where the options do not. */
#pragma once

#include "table.h"

#include <layout/layout.h>

typedef struct {
    const char *delimiter, *quote, *escape, *comment;
    WeirSwitch trim;
    WeirSwitch pad_rows;
    bool keep_blank_rows;
    LayoutConfig layout;
} ReaderConfig;

/* Fills the table, and passes over what lies above the first row of data. `usual` is the
 * delimiter that the format's name promises. */
bool detect_table(const ReaderConfig *config, const char *usual, WeirContext *context,
                  WeirChunker *chunker, Table *table, GError **error);
