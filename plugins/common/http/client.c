#include "../proxy.h"
#include "credential.h"
#include "transfer.h"

const WeirOption http_options[] = {
    {.name = "ca_cert",
     .type = WEIR_OPTION_PATH,
     .offset = offsetof(HttpConfig, ca_cert),
     .help = "PEM file of certificate authorities to trust for TLS"},
    {.name = "insecure",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(HttpConfig, insecure),
     .help = "Do not verify the server's TLS certificate"},
    {.name = "proxy",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(HttpConfig, proxy),
     .help = "Reach the server through socks5://host:port or http://host:port (default: "
             "https_proxy, http_proxy and no_proxy of the environment)"},
    {.name = "http_retries",
     .type = WEIR_OPTION_INTEGER,
     .offset = offsetof(HttpConfig, retries),
     .fallback = "5",
     .help = "Further attempts at a request after a lost connection or a busy server"},
    {.name = "http_timeout",
     .type = WEIR_OPTION_DURATION,
     .offset = offsetof(HttpConfig, timeout),
     .fallback = "60s",
     .help = "How long a server may stay silent before the attempt is given up (0: no limit)"},
    {0},
};

static void free_connections(void *multi)
{
    curl_multi_cleanup(multi);
}

HttpClient *http_client_new(WeirContext *context, const HttpConfig *config,
                            const HttpService *service, void *self, WeirError **error)
{
    if (config->proxy && !proxy_check(context, config->proxy, error))
        return NULL;
    CURLcode code = curl_global_init(CURL_GLOBAL_DEFAULT);
    if (code != CURLE_OK) {
        weir_fail(error, "cannot start libcurl: %s", curl_easy_strerror(code));
        return NULL;
    }
    HttpClient *client = g_new(HttpClient, 1);
    *client = (HttpClient){.context = context,
                           .config = *config,
                           .service = service ? *service : (HttpService){0},
                           .self = self,
                           .idle = g_async_queue_new_full(free_connections)};
    if (!client->config.ca_cert)
        client->config.ca_cert = FIRST_GIVEN(variable("CURL_CA_BUNDLE"), variable("SSL_CERT_FILE"));
    return client;
}

WeirContext *http_client_context(const HttpClient *client)
{
    return client->context;
}

void http_client_free(HttpClient *client)
{
    g_async_queue_unref(client->idle);
    g_free(client);
}
