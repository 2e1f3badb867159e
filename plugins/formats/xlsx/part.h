/* One member of a workbook's zip package, as a stream. libzip finds it; ISA-L inflates it, at
 * several times the speed of the zlib inside libzip. */
#pragma once

#include <glib.h>
#include <weir/base.h>
#include <zip.h>

typedef struct Part Part;

bool part_exists(zip_t *package, const char *name);
Part *part_open(zip_t *package, const char *name, GError **error);
/* At least one byte, 0 at the end, where the checksum has been verified, or -1. */
ptrdiff_t part_read(Part *part, char *data, size_t size, GError **error);
void part_close(Part *part);
