/* The little that the core knows of URLs. A plain path is one too. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <weir/base.h>

/* NULL for a plain path. */
char *url_scheme(const char *url);
/* The last part of the path, without a web address's query. */
char *url_file_name(const char *url);

/* Calls `visit` for each password, token or signature in a URL, or in the URLs within a text such
 * as a query, in order. `name` is the query parameter's, or "password". */
typedef void (*UrlSecretVisitor)(WeirText secret, const char *name, void *data);
void url_walk_secrets(const char *text, UrlSecretVisitor visit, void *data);
/* Whether an option, parameter or header of this name is likely to hold a secret. */
bool name_suggests_secret(const char *name);
/* The URL without its secrets, or with `mask` for each. */
char *url_mask(const char *url, const char *mask);
/* The same, less its user name too. */
char *url_without_credentials(const char *url);
