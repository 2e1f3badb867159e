/* From one exchange to a whole request: redirects, retries, and what a refusal is to say. */
#include "credential.h"
#include "transfer.h"
#include "url.h"
#include "xml.h"

enum {
    MOST_REDIRECTS = 10,
    READ_BYTES = 64 << 10,
    MOST_BODY_BYTES = 128 << 20,
    MOST_REFUSAL_BYTES = 1 << 20,
    MOST_QUOTED_CHARACTERS = 300,
    FIRST_PAUSE_MICROSECONDS = 200000,
    MOST_DOUBLINGS = 7,
    LONGEST_RETRY_AFTER_SECONDS = 600,
};

bool http_succeeded(const HttpResponse *response)
{
    return response->status / 100 == 2;
}

void http_add_header(HttpMessage *message, const char *name, const char *value)
{
    g_ptr_array_add(message->headers, g_strconcat(name, ": ", value, NULL));
}

const char *http_message_header(const HttpMessage *message, const char *name)
{
    size_t length = strlen(name);
    for (guint i = 0; i < message->headers->len; i++) {
        const char *header = message->headers->pdata[i];
        if (!g_ascii_strncasecmp(header, name, length) && header[length] == ':')
            return header + length + 1 + strspn(header + length + 1, " ");
    }
    return "";
}

static bool is_busy(int status)
{
    return status == 429 || status == 503;
}

static bool is_transient(int status)
{
    return is_busy(status) || status == 408 || status == 500 || status == 502 || status == 504;
}

/* The message in an error document of one of the usual shapes, or else the body if it is short. */
static char *explanation(const HttpResponse *response)
{
    WeirText body = http_body(response);
    if (!body.size)
        return NULL;
    g_autoptr(XmlReply) xml = xml_reply_parse(body, NULL, NULL, NULL);
    if (xml && xml_field(xml->fields, "Code"))
        return g_strjoin(": ", xml_field(xml->fields, "Code"), xml_field(xml->fields, "Message"),
                         NULL);
    json_auto_t *json = json_loadb(body.data, body.size, 0, NULL);
    const char *message =
        FIRST_GIVEN(json_text(json_object_get(json, "error"), "message"),
                    json_text(json, "error_description"), json_text(json, "message"));
    if (message)
        return g_strdup(message);
    return body.data[0] != '<' && body.size <= MOST_QUOTED_CHARACTERS
               ? g_strndup(body.data, body.size)
               : NULL;
}

/* The server's words go to a terminal, so they stop at the first control character. They are not
 * cut anywhere else, for half a secret would no longer be recognised and hidden. */
static void append_explanation(GString *message, const HttpResponse *response)
{
    g_autofree char *raw = explanation(response);
    g_autofree char *text = g_strstrip(g_utf8_make_valid(raw ? raw : "", -1));
    const char *end = text;
    while (*end && !g_unichar_iscntrl(g_utf8_get_char(end)))
        end = g_utf8_next_char(end);
    if (end > text)
        g_string_append_printf(message, " (%.*s)", (int)(end - text), text);
}

bool http_fail(const HttpResponse *response, WeirError **error)
{
    const HttpClient *client = response->client;
    int status = response->status;
    bool refused = status == 401 || status == 403, missing = status == 404 || status == 410;
    g_autofree char *origin = url_origin(response->url);
    g_autoptr(GString) message = g_string_new(refused   ? "access denied: "
                                              : missing ? "not found: "
                                                        : "");
    g_string_append_printf(message, "%s answered HTTP %d", origin ? origin : "the server", status);
    append_explanation(message, response);
    if (response->flags & HTTP_BARE)
        missing = false;
    else if (refused && client->service.identity) {
        g_autofree char *identity = client->service.identity(client->self);
        g_string_append_printf(message, "; weir used %s", identity);
    }
    WeirErrorKind kind = missing                ? WEIR_ERROR_NOT_FOUND
                         : is_transient(status) ? WEIR_ERROR_TRANSIENT
                                                : WEIR_ERROR_FATAL;
    return weir_fail_as(error, kind, "%s", message->str);
}

static bool read_body(HttpResponse *response, WeirError **error)
{
    WeirBuffer *body = &response->body;
    bool refusal = !http_succeeded(response);
    while (body->size <= (refusal ? MOST_REFUSAL_BYTES : MOST_BODY_BYTES)) {
        ptrdiff_t count = http_read(response, weir_buffer_reserve(body, READ_BYTES), READ_BYTES,
                                    refusal ? NULL : error);
        if (count <= 0)
            return !count || refusal;
        body->size += count;
    }
    return refusal || weir_fail(error, "the response is larger than %d MiB", MOST_BODY_BYTES >> 20);
}

static HttpResponse *exchange(HttpClient *client, const HttpRequest *request, const char *url,
                              bool trusted, bool *sent, WeirError **error)
{
    g_autoptr(GString) address = g_string_new(url);
    g_autoptr(GPtrArray) headers = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(request->headers); i++)
        if (request->headers[i])
            g_ptr_array_add(headers, g_strdup(request->headers[i]));
    HttpMessage message = {request->method ? request->method : "GET", address, headers,
                           &request->body};
    if (trusted && client->service.prepare &&
        !client->service.prepare(client->self, &message, error)) {
        /* Whatever it asked of other servers has had its own retries. */
        if (weir_error_kind(*error) == WEIR_ERROR_TRANSIENT)
            (*error)->code = WEIR_ERROR_FATAL;
        return NULL;
    }
    return transfer_start(client, &message, request->flags, sent, error);
}

static bool is_redirect(const HttpResponse *response)
{
    int status = response->status;
    return ((status >= 301 && status <= 303) || status == 307 || status == 308) &&
           http_header(response, "location");
}

static HttpResponse *follow(HttpClient *client, const HttpRequest *request, bool *sent,
                            WeirError **error)
{
    bool trusted = !(request->flags & HTTP_BARE);
    bool follows = trusted && client->service.follows_redirects && !request->method;
    g_autofree char *url = g_strdup(request->url);
    for (int hop = 0; hop <= MOST_REDIRECTS; hop++) {
        g_autoptr(HttpResponse) response = exchange(client, request, url, trusted, sent, error);
        if (!response || !follows || !is_redirect(response))
            return g_steal_pointer(&response);
        g_free(url);
        url = url_follow(response->url, http_header(response, "location"), error);
        if (!url)
            return NULL;
        trusted = trusted && url_same_server(response->url, url);
    }
    weir_fail(error, "more than %d redirects in a row", MOST_REDIRECTS);
    return NULL;
}

/* Waits twice as long each time, less a random part, so that threads do not return together. */
static bool pause_after(HttpClient *client, const char *cause, int failures, int64_t least_seconds,
                        WeirError **error)
{
    double doubled = FIRST_PAUSE_MICROSECONDS << MIN(failures, MOST_DOUBLINGS);
    int64_t pause =
        MAX((int64_t)(doubled * g_random_double_range(0.5, 1)), least_seconds * G_USEC_PER_SEC);
    weir_log(client->context, "%s; trying again in %.1f s", cause, (double)pause / G_USEC_PER_SEC);
    return weir_sleep(client->context, pause, error);
}

bool http_back_off(HttpClient *client, WeirError *failure, int failures, WeirError **error)
{
    g_autoptr(GError) owned = failure;
    if (weir_error_kind(failure) == WEIR_ERROR_TRANSIENT && failures < client->config.retries)
        return pause_after(client, failure->message, failures, 0, error);
    g_propagate_error(error, g_steal_pointer(&owned));
    return false;
}

static bool deserves_retry(const HttpResponse *response)
{
    const HttpClient *client = response->client;
    if (http_succeeded(response) || transfer_retry_after(response) > LONGEST_RETRY_AFTER_SECONDS)
        return false;
    if (response->flags & HTTP_NOT_IDEMPOTENT ? is_busy(response->status)
                                              : is_transient(response->status))
        return true;
    return !(response->flags & HTTP_BARE) && client->service.retry &&
           client->service.retry(client->self, response);
}

/* Sets `unanswered` if an attempt reached the server and nothing came back. */
static HttpResponse *persist(HttpClient *client, const HttpRequest *request, bool whole,
                             bool *unanswered, WeirError **error)
{
    uint32_t flags = request->flags;
    for (int failures = 0;; failures++) {
        GError *failure = NULL;
        bool sent = false;
        g_autoptr(HttpResponse) response = follow(client, request, &sent, &failure);
        if (response && (whole || !http_succeeded(response)))
            read_body(response, &failure);
        if (failure) {
            *unanswered |= sent;
            if (flags & (HTTP_CLEAN_UP | HTTP_NEARBY) || (sent && flags & HTTP_NOT_IDEMPOTENT)) {
                g_propagate_error(error, failure);
                return NULL;
            }
            if (!http_back_off(client, failure, failures, error))
                return NULL;
            continue;
        }
        /* One attempt more is always allowed for what the service can mend, such as its region. */
        int64_t retries = MAX(client->config.retries, !is_transient(response->status));
        if (failures >= (flags & HTTP_CLEAN_UP ? 1 : retries) || !deserves_retry(response))
            return g_steal_pointer(&response);
        g_autofree char *cause = g_strdup_printf("HTTP %d", response->status);
        if (!(flags & HTTP_CLEAN_UP) &&
            !pause_after(client, cause, failures, transfer_retry_after(response), error))
            return NULL;
    }
}

static HttpResponse *perform(HttpClient *client, const HttpRequest *request, bool whole,
                             WeirError **error)
{
    bool unanswered = false;
    HttpResponse *response = persist(client, request, whole, &unanswered, error);
    if (request->flags & HTTP_COMMIT && unanswered && !(response && http_succeeded(response)))
        weir_warn(client->context, "the server's answer to the commit was lost, so the output may "
                                   "have been published after all");
    return response;
}

HttpResponse *http_start(HttpClient *client, const HttpRequest *request, WeirError **error)
{
    return perform(client, request, false, error);
}

HttpResponse *http_send(HttpClient *client, const HttpRequest *request, WeirError **error)
{
    return perform(client, request, true, error);
}

HttpResponse *http_call(HttpClient *client, const HttpRequest *request, WeirError **error)
{
    g_autoptr(HttpResponse) response = http_send(client, request, error);
    if (!response || !(http_succeeded(response) || http_fail(response, error)))
        return NULL;
    return g_steal_pointer(&response);
}

json_t *http_call_json(HttpClient *client, const HttpRequest *request, WeirError **error)
{
    g_autoptr(HttpResponse) response = http_call(client, request, error);
    if (!response)
        return NULL;
    json_auto_t *json = json_loadb(response->body.data, response->body.size, 0, NULL);
    if (json_is_object(json))
        return json_incref(json);
    g_autofree char *origin = url_origin(response->url);
    weir_fail(error, "the reply of %s is not a JSON object", origin ? origin : "the server");
    return NULL;
}
