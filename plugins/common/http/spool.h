/* A request's body that grows in a private file, which is made by the first append. */
#ifndef WEIR_COMMON_HTTP_SPOOL_H
#define WEIR_COMMON_HTTP_SPOOL_H

#include "http.h"

#define SPOOL_EMPTY ((HttpBody){.file = -1})

bool spool_append(WeirContext *context, HttpBody *spool, const void *data, size_t size,
                  WeirError **error);
void spool_clear(HttpBody *spool);

#endif
