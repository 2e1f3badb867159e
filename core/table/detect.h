/* Finds a file's compression and format from its options, its name and its first bytes. */
#pragma once

#include "table/endpoint.h"

/* Whether the name or the options already say that the format reads ranges. */
const Manifest *detect_ranged_format(const Endpoint *endpoint, const char *url);
/* Puts decompression around `*input` as needed, and gives its reader or archive plugin. On failure
 * `*input` may have been closed and set to NULL. */
const Manifest *detect_format(WeirContext *context, const Endpoint *endpoint, const char *url,
                              WeirInput **input, GError **error);
