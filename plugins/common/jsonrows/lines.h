/* JSON Lines, where a bad line spoils nothing but itself. A value may still span lines. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef enum {
    JSON_LINES,
    JSON_DOCUMENTS, /* for a JsonWalker */
    JSON_UNSETTLED, /* more text would tell */
} JsonLayout;

/* What the start of an input shows it to be. */
JsonLayout json_detect_layout(WeirText head, bool whole, bool has_row_path);
/* A WeirCutter that needs no data. */
WeirCut json_lines_cut(void *unused, WeirText text, bool last);
/* Where the record that starts at `at` ends, judging by line starts alone: for one that is bad. */
const char *json_lines_record_end(const char *at, const char *end);
/* Whether a good record may end here: at the line's end, or before another object. The text has a
 * NUL after it. */
bool json_lines_can_end(const char *at, const char *end);
