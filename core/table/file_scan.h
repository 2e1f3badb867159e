/* Reads the files of a set as one source. A large file gives its own splits; a small one is one
 * split, so that opening it is parallel work too. */
#pragma once

#include "table/file_set.h"

/* `wanted` has a flag for each file, and is copied; NULL reads all. With `types_only`, a file that
 * declares its types gives its columns and no rows. */
Reader *file_scan_open(WeirContext *context, FileSet *set, const bool *wanted, bool types_only,
                       GError **error);
