/* Finds where a table starts among the first rows of a file or sheet, and whether it has a header.
 * A row that could be data is never taken for a title. */
#pragma once

#include "sample.h"

/* Enough rows to find a table below the longest run of titles that is looked for. */
enum { LAYOUT_SAMPLE_ROWS = 160 };

typedef struct {
    size_t first;  /* the header's row in the sample, or else the first row of data */
    size_t titles; /* rows above it that are not blank */
    bool header;
    bool unsure; /* a person could not tell whether there is a header */
} Layout;

/* `header` is what the user said. If that is WEIR_OFF, or the start is `pinned`, the table starts
 * at the first row that is not blank. `first` is the sample's length if all of it is blank. */
Layout layout_detect(const Sample *sample, WeirSwitch header, bool pinned);

/* Fails if the layout is unsure; otherwise tells the core of it. `number` is the line or row at
 * which the table starts. */
bool layout_report(const Layout *layout, int64_t number, WeirContext *context, GError **error);

/* Warns if the first cell of a table's last row says that the row holds totals. */
void layout_check_last_row(WeirContext *context, WeirText first_cell);

/* The options that every reader of such tables has. */
typedef struct {
    WeirSwitch header;
    const char *header_row;
    int64_t skip_footer;
} LayoutConfig;

extern const WeirOption layout_options[];

/* Combines the options. `start` is the line or row where the table starts, or 0 to detect it. */
bool layout_read_options(const LayoutConfig *config, WeirSwitch *header, int64_t *start,
                         GError **error);

/* Passes over a text's lines, from number `*line` until that is `start`. */
bool layout_skip_lines(WeirChunker *chunker, int64_t *line, int64_t start, GError **error);

/* A schema of cell columns. Names that are missing or empty become _c0, _c1... */
WeirSchema *layout_schema(const WeirText *names, size_t name_count, size_t width, GError **error);
