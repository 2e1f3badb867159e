/* The `proxy` option, as both tunnels and HTTP requests hand it to libcurl. */
#ifndef WEIR_COMMON_PROXY_H
#define WEIR_COMMON_PROXY_H

#include <curl/curl.h>
#include <glib.h>
#include <weir/context.h>

/* Checks the URL, and keeps its password out of messages. */
static inline bool proxy_check(WeirContext *context, const char *proxy, WeirError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(proxy, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (uri && g_uri_get_password(uri))
        weir_hide_secret(context, g_uri_get_password(uri));
    const char *const schemes[] = {"socks5", "socks5h", "http", NULL};
    if (uri && g_uri_get_host(uri) && g_strv_contains(schemes, g_uri_get_scheme(uri)))
        return true;
    return weir_fail(error, "--proxy takes socks5://host:port or http://host:port");
}

/* Names are left for the proxy to look up, as they often mean nothing on this side of it. */
static inline void proxy_apply(CURL *curl, const char *proxy)
{
    g_autofree char *url = g_str_has_prefix(proxy, "socks5:")
                               ? g_strconcat("socks5h", strchr(proxy, ':'), NULL)
                               : g_strdup(proxy);
    curl_easy_setopt(curl, CURLOPT_PROXY, url);
    curl_easy_setopt(curl, CURLOPT_NOPROXY, "");
}

#endif
