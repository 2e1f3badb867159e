/* A URL as an output: what is written is kept, and posted in one request at the commit. */
#include "http/spool.h"
#include "site.h"

typedef struct {
    const Site *site;
    char *url;
    HttpBody body;
} Webhook;

static bool keep(void *self, const void *data, size_t size, WeirError **error)
{
    Webhook *webhook = self;
    return spool_append(webhook->site->context, &webhook->body, data, size, error);
}

static bool post(void *self, WeirError **error)
{
    const Webhook *webhook = self;
    const Site *site = webhook->site;
    bool has_type = *http_message_header(&(HttpMessage){.headers = site->headers}, "Content-Type");
    g_autofree char *type =
        has_type ? NULL : g_strconcat("Content-Type: ", site->config->content_type, NULL);
    HttpRequest request = {
        "POST", webhook->url, {type}, webhook->body, HTTP_NOT_IDEMPOTENT | HTTP_COMMIT};
    g_autoptr(HttpResponse) response = http_call(site->http, &request, error);
    return response != NULL;
}

static void close_webhook(void *self)
{
    Webhook *webhook = self;
    spool_clear(&webhook->body);
    g_free(webhook->url);
    g_free(webhook);
}

WeirOutput *webhook_open(void *self, const char *url, G_GNUC_UNUSED uint32_t flags,
                         WeirError **error)
{
    static const WeirOutputClass class_ = {sizeof class_, keep, .commit = post,
                                           .close = close_webhook};
    char *address = site_address(url, error);
    if (!address)
        return NULL;
    Webhook *webhook = g_new(Webhook, 1);
    *webhook = (Webhook){self, address, SPOOL_EMPTY};
    return weir_output_new(&class_, webhook);
}
