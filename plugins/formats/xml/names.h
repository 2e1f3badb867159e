/* Column names as XML names, and back. A character that a name cannot hold is spelt _x0020_, as
 * SQL/XML and .NET spell it. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

/* Returns whether it had to escape anything. */
bool name_append_escaped(WeirBuffer *out, WeirText name);
char *name_unescape(const char *name);
