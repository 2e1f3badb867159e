/* Building and comparing http and https URLs. Results are for the caller to free. */
#ifndef WEIR_COMMON_HTTP_URL_H
#define WEIR_COMMON_HTTP_URL_H

#include <glib.h>
#include <weir/context.h>

/* Leaves every part percent-encoded as it was. NULL unless it is an http or https URL. */
GUri *url_parse(const char *url);
/* "https://host:port", without the port if it is the usual one; or NULL. */
char *url_origin(const char *url);
/* These two point into a valid URL: at its host or user, and at its path and query as written. */
const char *url_after_scheme(const char *url);
const char *url_target(const char *url);
/* Whether credentials for `home` may go to `url`. */
bool url_same_server(const char *home, const char *url);
/* Where a redirect or a link in the response from `base` leads. Refuses other schemes, and a step
 * down from https. */
char *url_follow(const char *base, const char *reference, WeirError **error);
/* Encodes what a user may type but a request may not hold, such as spaces. */
char *url_tidy(const char *url);
/* Checks a service's address as a user gave it, and drops its last slashes. */
char *url_endpoint(const char *url, WeirError **error);
/* Appends name=value to a URL's query, or nothing if the value is NULL. */
void url_add_parameter(GString *url, const char *name, const char *value);
/* A form's body from names and values, up to a NULL name. Those with a NULL value are left out. */
char *url_form(const char *name, ...) G_GNUC_NULL_TERMINATED;

/* Keeps the value of a header or a query parameter out of messages, if its name suggests a secret.
 */
void url_hide_if_secret(WeirContext *context, const char *name, const char *value);
/* The same for each parameter in a URL or a bare query, such as a pre-signed URL's signature. */
void url_hide_secrets(WeirContext *context, const char *url);

#define URL_FORM_HEADER "Content-Type: application/x-www-form-urlencoded"

#endif
