#include "dial.h"

#include "../proxy.h"

#include <fcntl.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURL, curl_easy_cleanup)

static int is_stopping(void *context, G_GNUC_UNUSED curl_off_t to_receive,
                       G_GNUC_UNUSED curl_off_t received, G_GNUC_UNUSED curl_off_t to_send,
                       G_GNUC_UNUSED curl_off_t sent)
{
    return !weir_keep_going(context, NULL);
}

int dial(WeirContext *context, const char *proxy, const char *host, int port, WeirError **error)
{
    if (context && proxy && !proxy_check(context, proxy, error))
        return -1;
    /* The scheme only satisfies libcurl, which sends nothing of its own to the host. */
    g_autofree char *url = g_uri_join(G_URI_FLAGS_NONE, "http", NULL, host, port, "", NULL, NULL);
    char reason[CURL_ERROR_SIZE] = "";
    g_autoptr(CURL) curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_CONNECT_ONLY, 1L);
    curl_easy_setopt(curl, CURLOPT_HTTPPROXYTUNNEL, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)DIAL_SECONDS);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, is_stopping);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, context);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, context ? 0L : 1L);
    proxy_apply(curl, proxy ? proxy : "");

    CURLcode code = curl_easy_perform(curl);
    if (code != CURLE_OK) {
        if (!context || weir_keep_going(context, error))
            weir_fail_as(error, WEIR_ERROR_TRANSIENT, "cannot reach %s:%d%s: %s", host, port,
                         proxy ? " through the proxy" : "",
                         *reason ? reason : curl_easy_strerror(code));
        return -1;
    }
    curl_socket_t connected = CURL_SOCKET_BAD;
    curl_easy_getinfo(curl, CURLINFO_ACTIVESOCKET, &connected);
    int copy = fcntl(connected, F_DUPFD_CLOEXEC, 0);
    if (copy < 0)
        weir_fail_as(error, WEIR_ERROR_TRANSIENT, "%s:%d closed the connection", host, port);
    return copy;
}
