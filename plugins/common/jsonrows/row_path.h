/* --row-path, for JSON and YAML: where in each document the rows are. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct {
    const char *row_path;
} RowPathConfig;

extern const WeirOption row_path_options[];

/* The keys or positions of a JSON Pointer or a dotted path, for g_strfreev(). "/", "." and "$" have
 * none: they are the document. */
char **row_path_steps(const char *path);
