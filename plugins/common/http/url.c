#include "url.h"

#include <string.h>

/* Hiding anything shorter would blank out ordinary words and numbers. */
enum { SHORTEST_SECRET = 6 };

static bool is_secure(GUri *uri)
{
    return g_str_equal(g_uri_get_scheme(uri), "https");
}

/* -1 for the scheme's usual port. */
static int special_port(GUri *uri)
{
    int port = g_uri_get_port(uri);
    return port == (is_secure(uri) ? 443 : 80) ? -1 : port;
}

GUri *url_parse(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) ||
        !(is_secure(uri) || g_str_equal(g_uri_get_scheme(uri), "http")))
        return NULL;
    return g_steal_pointer(&uri);
}

char *url_origin(const char *url)
{
    g_autoptr(GUri) uri = url_parse(url);
    return uri ? g_uri_join(G_URI_FLAGS_ENCODED, g_uri_get_scheme(uri), NULL, g_uri_get_host(uri),
                            special_port(uri), "", NULL, NULL)
               : NULL;
}

const char *url_after_scheme(const char *url)
{
    return strstr(url, "://") + strlen("://");
}

const char *url_target(const char *url)
{
    const char *authority = url_after_scheme(url);
    return authority + strcspn(authority, "/?#");
}

bool url_same_server(const char *home, const char *url)
{
    g_autoptr(GUri) from = url_parse(home);
    g_autoptr(GUri) to = url_parse(url);
    if (!from || !to || g_ascii_strcasecmp(g_uri_get_host(from), g_uri_get_host(to)) ||
        special_port(from) != special_port(to))
        return false;
    return is_secure(from) == is_secure(to) || (is_secure(to) && special_port(to) < 0);
}

char *url_tidy(const char *url)
{
    return g_uri_escape_string(
        url,
        G_URI_RESERVED_CHARS_GENERIC_DELIMITERS G_URI_RESERVED_CHARS_SUBCOMPONENT_DELIMITERS "%",
        false);
}

char *url_follow(const char *base, const char *reference, WeirError **error)
{
    g_autoptr(GUri) from = url_parse(base);
    g_autofree char *tidy = url_tidy(reference);
    /* GLib would rewrite the escapes in a signed query, so a whole URL is passed on as it is. */
    g_autofree char *url =
        g_uri_peek_scheme(tidy)
            ? g_strdup(tidy)
            : g_uri_resolve_relative(base, tidy, G_URI_FLAGS_ENCODED | G_URI_FLAGS_PARSE_RELAXED,
                                     NULL);
    g_autoptr(GUri) to = url ? url_parse(url) : NULL;
    if (!from || !to)
        weir_fail(error, "the server pointed to something that is not an http or https URL");
    else if (is_secure(from) && !is_secure(to))
        weir_fail(error, "the server pointed from https to plain http, at %s", g_uri_get_host(to));
    else
        return g_steal_pointer(&url);
    return NULL;
}

char *url_endpoint(const char *url, WeirError **error)
{
    g_autoptr(GUri) uri = url_parse(url);
    if (!uri || g_uri_get_query(uri) || g_uri_get_userinfo(uri)) {
        weir_fail(error, "an endpoint is written https://host[:port] or http://host[:port]");
        return NULL;
    }
    size_t length = strlen(url);
    while (url[length - 1] == '/')
        length--;
    return g_strndup(url, length);
}

static void append_pair(GString *text, const char *separator, const char *name, const char *value)
{
    g_string_append(text, separator);
    g_string_append_uri_escaped(text, name, NULL, false);
    g_string_append_c(text, '=');
    g_string_append_uri_escaped(text, value, NULL, false);
}

void url_add_parameter(GString *url, const char *name, const char *value)
{
    if (value)
        append_pair(url, strchr(url->str, '?') ? "&" : "?", name, value);
}

char *url_form(const char *name, ...)
{
    GString *form = g_string_new(NULL);
    va_list arguments;
    va_start(arguments, name);
    for (; name; name = va_arg(arguments, const char *)) {
        const char *value = va_arg(arguments, const char *);
        if (value)
            append_pair(form, form->len ? "&" : "", name, value);
    }
    va_end(arguments);
    return g_string_free(form, false);
}

void url_hide_if_secret(WeirContext *context, const char *name, const char *value)
{
    static const char *const signs[] = {"auth", "cookie", "credential", "key",
                                        "pass", "secret", "sig",        "token"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(lower, signs[i]) && strlen(value) >= SHORTEST_SECRET)
            weir_hide_secret(context, value);
}

void url_hide_secrets(WeirContext *context, const char *url)
{
    g_auto(GStrv) pairs = g_strsplit_set(url, "?&#", -1);
    for (char **pair = pairs + (g_uri_peek_scheme(url) != NULL); *pair; pair++) {
        char *equals = strchr(*pair, '=');
        if (!equals)
            continue;
        *equals = '\0';
        g_autofree char *plain = g_uri_unescape_string(equals + 1, NULL);
        url_hide_if_secret(context, *pair, equals + 1);
        if (plain)
            url_hide_if_secret(context, *pair, plain);
    }
}
