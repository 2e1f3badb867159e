/* libcurl pushes a body at its caller, and weir's readers pull. So each transfer has a multi handle
 * to itself, which is driven only while someone waits for bytes. */
#include "transfer.h"

#include "../proxy.h"

#include <unistd.h>

enum {
    /* libcurl may fill this a hundred times in one turn, and what no reader waits for is held. */
    RECEIVE_BYTES = 32 << 10,
    SEND_BYTES = 256 << 10,
    CANCEL_CHECK_MILLISECONDS = 100,
    CONNECT_MILLISECONDS = 30000,
    NEARBY_CONNECT_MILLISECONDS = 1000,
    IMPATIENT_MICROSECONDS = 5 * G_USEC_PER_SEC,
    MOST_HEADER_BYTES = 1 << 20,
};

typedef struct HttpTransfer {
    CURLM *multi;
    CURL *curl;
    struct curl_slist *headers;
    HttpBody upload;
    int64_t uploaded;
    size_t header_bytes;
    bool active; /* bytes have moved since the last look */
    bool answered, finished;
    CURLcode code;
    char reason[CURL_ERROR_SIZE];
    char *into; /* where the waiting reader wants bytes */
    size_t room, received;
    WeirBuffer surplus;
    size_t surplus_taken;
} Transfer;

static void keep_header(GHashTable *headers, char *line)
{
    char *colon = strchr(line, ':');
    if (!colon)
        return;
    char *name = g_ascii_strdown(line, colon - line);
    const char *value = g_strstrip(colon + 1), *earlier = g_hash_table_lookup(headers, name);
    g_hash_table_insert(headers, name,
                        earlier && !g_str_equal(earlier, value)
                            ? g_strconcat(earlier, ", ", value, NULL)
                            : g_strdup(value));
}

static size_t on_header(char *data, G_GNUC_UNUSED size_t one, size_t size, void *user)
{
    HttpResponse *response = user;
    Transfer *transfer = response->transfer;
    transfer->active = true;
    transfer->header_bytes += size;
    if (transfer->header_bytes > MOST_HEADER_BYTES)
        return 0;
    g_autofree char *line = g_strchomp(g_strndup(data, size));
    if (*line) {
        keep_header(response->headers, line);
        return size;
    }
    long status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
    response->status = (int)status;
    transfer->answered = status >= 200;
    if (!transfer->answered)
        g_hash_table_remove_all(response->headers);
    return size;
}

static size_t on_body(char *data, G_GNUC_UNUSED size_t one, size_t size, void *user)
{
    Transfer *transfer = user;
    transfer->active = true;
    size_t direct = MIN(size, transfer->room - transfer->received);
    if (direct)
        memcpy(transfer->into + transfer->received, data, direct);
    transfer->received += direct;
    if (direct < size)
        weir_buffer_append(&transfer->surplus, data + direct, size - direct);
    return size;
}

static size_t on_upload(char *data, G_GNUC_UNUSED size_t one, size_t size, void *user)
{
    Transfer *transfer = user;
    const HttpBody *body = &transfer->upload;
    transfer->active = true;
    ptrdiff_t count = MIN((int64_t)size, body->size - transfer->uploaded);
    if (!count)
        return 0;
    if (body->data)
        memcpy(data, body->data + transfer->uploaded, count);
    else if ((count = pread(body->file, data, count, body->offset + transfer->uploaded)) <= 0)
        return CURL_READFUNC_ABORT;
    transfer->uploaded += count;
    return count;
}

/* libcurl starts again by itself when a connection that it kept turns out to be closed. */
static int on_rewind(void *user, curl_off_t offset, G_GNUC_UNUSED int origin)
{
    ((Transfer *)user)->uploaded = offset;
    return CURL_SEEKFUNC_OK;
}

static void set_route(CURL *curl, const HttpConfig *config, uint32_t flags)
{
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(
        curl, CURLOPT_CONNECTTIMEOUT_MS,
        (long)(flags & HTTP_NEARBY ? NEARBY_CONNECT_MILLISECONDS : CONNECT_MILLISECONDS));
    if (flags & HTTP_NEARBY)
        proxy_apply(curl, "");
    else if (config->proxy)
        proxy_apply(curl, config->proxy);
    if (config->ca_cert)
        curl_easy_setopt(curl, CURLOPT_CAINFO, config->ca_cert);
    /* Giving up on one server's certificate says nothing about whoever issues its tokens. */
    if (config->insecure && !(flags & HTTP_BARE)) {
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, 0L);
        curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

static bool set_message(HttpResponse *response, const HttpMessage *message, WeirError **error)
{
    Transfer *transfer = response->transfer;
    CURL *curl = transfer->curl;
    transfer->headers = curl_slist_append(NULL, "Expect:");
    for (guint i = 0; i < message->headers->len; i++) {
        const char *header = message->headers->pdata[i];
        if (strpbrk(header, "\r\n"))
            return weir_fail(error, "the header %.*s has a line break in it",
                             (int)strcspn(header, ":\r\n"), header);
        transfer->headers = curl_slist_append(transfer->headers, header);
    }
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
    curl_easy_setopt(curl, CURLOPT_URL, message->url->str);
    curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "weir/" WEIR_VERSION);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, message->method);
    curl_easy_setopt(curl, CURLOPT_NOBODY, (long)g_str_equal(message->method, "HEAD"));
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->reason);
    curl_easy_setopt(curl, CURLOPT_BUFFERSIZE, (long)RECEIVE_BYTES);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, response);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
    transfer->upload = *message->body;
    /* PUT, POST and PATCH state their length even when it is zero. */
    if (message->body->size || message->method[0] == 'P') {
        curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
        curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE, (curl_off_t)message->body->size);
        curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, (long)SEND_BYTES);
        curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_upload);
        curl_easy_setopt(curl, CURLOPT_READDATA, transfer);
        curl_easy_setopt(curl, CURLOPT_SEEKFUNCTION, on_rewind);
        curl_easy_setopt(curl, CURLOPT_SEEKDATA, transfer);
    }
    return true;
}

static bool fail_transfer(const Transfer *transfer, WeirError **error)
{
    const char *reason = *transfer->reason ? transfer->reason : curl_easy_strerror(transfer->code);
    long tunnel_status = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
    if (tunnel_status / 100 == 4)
        return weir_fail(error, "the proxy refused the connection with HTTP %ld", tunnel_status);
    switch (transfer->code) {
    case CURLE_PEER_FAILED_VERIFICATION:
        return weir_fail(error, "%s; to trust a private authority, give its file with --ca-cert",
                         reason);
    case CURLE_PARTIAL_FILE:
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the body was cut short: %s", reason);
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_CONNECT:
    case CURLE_OPERATION_TIMEDOUT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "%s", reason);
    default:
        return weir_fail(error, "%s", reason);
    }
}

/* Runs the transfer until it ends or has what is waited for: the headers, or a reader's bytes. */
static bool advance(const HttpResponse *response, WeirError **error)
{
    Transfer *transfer = response->transfer;
    const HttpClient *client = response->client;
    int64_t patience = response->flags & (HTTP_CLEAN_UP | HTTP_NEARBY) ? IMPATIENT_MICROSECONDS
                                                                       : client->config.timeout;
    int64_t last_heard = g_get_monotonic_time();
    while (!transfer->finished) {
        if (!(response->flags & (HTTP_CLEAN_UP | HTTP_COMMIT)) &&
            !weir_keep_going(client->context, error))
            return false;
        int running = 0;
        transfer->active = false;
        CURLMcode code = curl_multi_perform(transfer->multi, &running);
        if (code != CURLM_OK)
            return weir_fail(error, "%s", curl_multi_strerror(code));
        const CURLMsg *outcome = curl_multi_info_read(transfer->multi, &(int){0});
        if (outcome) {
            transfer->finished = true;
            transfer->code = outcome->data.result;
        }
        if (outcome || (transfer->room ? transfer->received > 0 : transfer->answered))
            break;
        if (transfer->active)
            last_heard = g_get_monotonic_time();
        else if (patience > 0 && g_get_monotonic_time() - last_heard > patience)
            return weir_fail_as(error, WEIR_ERROR_TRANSIENT,
                                "timed out: the server was silent for %g s (see --http-timeout)",
                                (double)patience / G_USEC_PER_SEC);
        curl_multi_poll(transfer->multi, NULL, 0, CANCEL_CHECK_MILLISECONDS, NULL);
    }
    return true;
}

HttpResponse *transfer_start(HttpClient *client, const HttpMessage *message, uint32_t flags,
                             bool *sent, WeirError **error)
{
    Transfer *transfer = g_new0(Transfer, 1);
    g_autoptr(HttpResponse) response = g_new(HttpResponse, 1);
    *response = (HttpResponse){
        .url = g_strdup(message->url->str),
        .headers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .client = client,
        .flags = flags,
        .transfer = transfer,
    };
    transfer->multi = g_async_queue_try_pop(client->idle);
    if (!transfer->multi)
        transfer->multi = curl_multi_init();
    transfer->curl = curl_easy_init();
    set_route(transfer->curl, &client->config, flags);
    if (!set_message(response, message, error))
        return NULL;
    curl_multi_add_handle(transfer->multi, transfer->curl);

    bool advanced = advance(response, error);
    long request_bytes = 0;
    curl_easy_getinfo(transfer->curl, CURLINFO_REQUEST_SIZE, &request_bytes);
    *sent = request_bytes > 0;
    if (advanced && transfer->answered)
        return g_steal_pointer(&response);
    if (advanced && transfer->code == CURLE_OK)
        weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the response's headers were cut short");
    else if (advanced)
        fail_transfer(transfer, error);
    return NULL;
}

int64_t transfer_retry_after(const HttpResponse *response)
{
    curl_off_t seconds = 0;
    curl_easy_getinfo(response->transfer->curl, CURLINFO_RETRY_AFTER, &seconds);
    return MAX(seconds, 0);
}

ptrdiff_t http_read(HttpResponse *response, void *data, size_t size, WeirError **error)
{
    Transfer *transfer = response->transfer;
    size_t held = MIN(size, transfer->surplus.size - transfer->surplus_taken);
    if (held) {
        memcpy(data, transfer->surplus.data + transfer->surplus_taken, held);
        transfer->surplus_taken += held;
        return (ptrdiff_t)held;
    }
    transfer->surplus.size = transfer->surplus_taken = transfer->received = 0;
    transfer->into = data;
    transfer->room = size;
    if (!advance(response, error))
        return -1;
    if (!transfer->received && transfer->code != CURLE_OK) {
        fail_transfer(transfer, error);
        return -1;
    }
    return (ptrdiff_t)transfer->received;
}

void http_response_free(HttpResponse *response)
{
    Transfer *transfer = response->transfer;
    transfer->room = transfer->received = 0;
    curl_multi_remove_handle(transfer->multi, transfer->curl);
    curl_easy_cleanup(transfer->curl);
    curl_slist_free_all(transfer->headers);
    g_async_queue_push_front(response->client->idle, transfer->multi);
    weir_buffer_clear(&transfer->surplus);
    g_free(transfer);
    weir_buffer_clear(&response->body);
    g_hash_table_unref(response->headers);
    g_free(response->url);
    g_free(response);
}

const char *http_header(const HttpResponse *response, const char *name)
{
    return g_hash_table_lookup(response->headers, name);
}
