/* HTTP requests with verified TLS, time-outs, retries and safe redirects. A client serves several
 * threads at once and reuses its connections; a response is for one thread at a time. */
#ifndef WEIR_COMMON_HTTP_H
#define WEIR_COMMON_HTTP_H

#include <glib.h>
#include <jansson.h>
#include <weir/context.h>
#include <weir/options.h>

typedef struct {
    const char *ca_cert;
    bool insecure;
    const char *proxy;
    int64_t retries;
    int64_t timeout;
} HttpConfig;

/* For a WEIR_OPTION_GROUP whose offset is that of an HttpConfig. */
extern const WeirOption http_options[];

/* `size` bytes at `data` or, if that is NULL, streamed from `file` at `offset`. */
typedef struct {
    const char *data;
    int64_t size;
    int file;
    int64_t offset;
} HttpBody;

enum {
    /* Repeating it could do its work twice, so it is retried only if the server never began. */
    HTTP_NOT_IDEMPOTENT = 1 << 0,
    /* It undoes something, so it is sent even while the run is stopping, with little patience. */
    HTTP_CLEAN_UP = 1 << 1,
    /* For a metadata service, which is near or else absent: no proxy, and a short wait. */
    HTTP_NEARBY = 1 << 2,
    /* Not for the client's service, as a request for its token is not: the hooks are left out. */
    HTTP_BARE = 1 << 3,
    /* It publishes something, so its answer is awaited even while the run is stopping, and a
     * warning says so if it fails after an attempt that may have taken effect. */
    HTTP_COMMIT = 1 << 4,
};

typedef struct {
    const char *method; /* NULL is GET */
    const char *url;    /* percent-encoded */
    /* "Name: value"; NULL entries are skipped. They follow redirects, unlike those of `prepare`. */
    const char *headers[6];
    HttpBody body;
    uint32_t flags;
} HttpRequest;

/* One attempt at a request, as it is about to be sent. */
typedef struct {
    const char *method;
    GString *url;
    GPtrArray *headers; /* of "Name: value" */
    const HttpBody *body;
} HttpMessage;

typedef struct HttpClient HttpClient;

typedef struct {
    int status;
    char *url;       /* after redirects */
    WeirBuffer body; /* from http_send(); from http_start() only if the status is not 2xx */
    GHashTable *headers;
    HttpClient *client;
    uint32_t flags;
    struct HttpTransfer *transfer;
} HttpResponse;

/* What is particular to the service that a client talks to. Each member may be left out. */
typedef struct {
    /* Adds credentials before every attempt, and may complete the URL. It is not called once a
     * redirect has led to another host. */
    bool (*prepare)(void *self, HttpMessage *message, WeirError **error);
    /* Whether a response that is not 2xx is worth another attempt, beyond the usual statuses. */
    bool (*retry)(void *self, const HttpResponse *response);
    /* Names the credentials in use, for a 401 or a 403. For the caller to free. */
    char *(*identity)(void *self);
    bool follows_redirects; /* of GET requests */
} HttpService;

/* The config is copied. `service` may be NULL. */
HttpClient *http_client_new(WeirContext *context, const HttpConfig *config,
                            const HttpService *service, void *self, WeirError **error);
WeirContext *http_client_context(const HttpClient *client);
void http_client_free(HttpClient *client);

/* The whole response, of any status. Fails only if none came. */
HttpResponse *http_send(HttpClient *client, const HttpRequest *request, WeirError **error);
/* The same, but a status other than 2xx is a failure too. */
HttpResponse *http_call(HttpClient *client, const HttpRequest *request, WeirError **error);
/* As http_call(), and gives the body, which must be a JSON object. */
json_t *http_call_json(HttpClient *client, const HttpRequest *request, WeirError **error);
/* As http_send(), but returns once the headers are in and leaves a 2xx body to http_read(). */
HttpResponse *http_start(HttpClient *client, const HttpRequest *request, WeirError **error);
/* At least one byte, 0 at the end, or -1. A body that is cut short is a transient failure. */
ptrdiff_t http_read(HttpResponse *response, void *data, size_t size, WeirError **error);
void http_response_free(HttpResponse *response);

/* The name is in lower case. Repeated headers are joined by commas. NULL if there is none. */
const char *http_header(const HttpResponse *response, const char *name);
bool http_succeeded(const HttpResponse *response);
/* Fails with the status, the server's explanation and, if access was refused, the identity. */
bool http_fail(const HttpResponse *response, WeirError **error);
/* Decides on a failure that has happened `failures` times before. If it is transient and retries
 * are left, waits and returns true; otherwise moves it to `error`. Takes over the failure. */
bool http_back_off(HttpClient *client, WeirError *failure, int failures, WeirError **error);

void http_add_header(HttpMessage *message, const char *name, const char *value);
/* The value of the header with this name in any case, or "". */
const char *http_message_header(const HttpMessage *message, const char *name);

static inline WeirText http_body(const HttpResponse *response)
{
    return (WeirText){response->body.data, response->body.size};
}

static inline HttpBody http_text_body(const char *text)
{
    return (HttpBody){.data = text, .size = (int64_t)strlen(text)};
}

/* The member's text, or NULL if it is missing, empty or no string. */
static inline const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text && *text ? text : NULL;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpClient, http_client_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(HttpResponse, http_response_free)

#endif
