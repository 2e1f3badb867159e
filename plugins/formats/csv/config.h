/* What the readers' options fill. */
#pragma once

#include <layout/layout.h>

typedef struct {
    const char *delimiter, *quote, *escape, *comment;
    const char *const *widths;
    WeirSwitch trim;
    WeirSwitch pad_rows;
    bool keep_blank_rows;
    bool infer;
    const char *decimal_separator;
    LayoutConfig layout;
} ReaderConfig;
