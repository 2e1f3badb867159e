#include "download.h"

#include "credential.h"
#include "url.h"

#include <inttypes.h>

enum { START_BYTES = 64 << 10, UNBOUNDED = -1 };

/* A place in the object, and the response whose next byte is at `arriving`, which is behind the
 * place if the server ignored the range. */
typedef struct {
    HttpResponse *response;
    int64_t position, arriving;
} Cursor;

typedef struct {
    HttpClient *client;
    GString *url;
    const char *header, *version_header;
    char *version;   /* NULL: no second response could be trusted to match the first */
    char *condition; /* the header that demands the version */
    int64_t size;
    Cursor stream;
} Download;

static void close_download(void *self)
{
    Download *download = self;
    g_clear_pointer(&download->stream.response, http_response_free);
    g_string_free(download->url, true);
    g_free(download->version);
    g_free(download->condition);
    g_free(download);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Download, close_download)

/* Where the body starts in the object, and the object's size or -1. False if it does not say. */
static bool locate(const HttpResponse *response, int64_t *start, int64_t *size)
{
    *start = 0;
    *size = -1;
    if (response->status != 206) {
        const char *length = http_header(response, "content-length");
        if (length && !http_header(response, "transfer-encoding"))
            g_ascii_string_to_signed(length, 10, 0, G_MAXINT64, size, NULL);
        return true;
    }
    const char *range = http_header(response, "content-range");
    if (!range || !g_str_has_prefix(range, "bytes "))
        return false;
    g_auto(GStrv) parts = g_strsplit_set(range + strlen("bytes "), "-/", 3);
    return g_strv_length(parts) == 3 &&
           g_ascii_string_to_signed(parts[0], 10, 0, G_MAXINT64, start, NULL) &&
           g_ascii_string_to_signed(parts[2], 10, 0, G_MAXINT64, size, NULL);
}

static HttpResponse *get_range(const Download *download, int64_t start, int64_t end,
                               WeirError **error)
{
    g_autofree char *range =
        end == UNBOUNDED ? g_strdup_printf("Range: bytes=%" PRId64 "-", start)
                         : g_strdup_printf("Range: bytes=%" PRId64 "-%" PRId64, start, end - 1);
    HttpRequest request = {.url = download->url->str,
                           .headers = {range, download->condition, download->header}};
    return http_start(download->client, &request, error);
}

char *download_version(const char *version)
{
    size_t length = strlen(version);
    return length >= 2 && version[0] == '"' ? g_strndup(version + 1, length - 2)
                                            : g_strdup(version);
}

static bool fail_changed(WeirError **error)
{
    return weir_fail(error, "it changed on the server while it was being read; run again");
}

static bool connect_cursor(const Download *download, Cursor *cursor, int64_t end, WeirError **error)
{
    g_autoptr(HttpResponse) response = get_range(download, cursor->position, end, error);
    if (!response)
        return false;
    if (response->status == 404 || response->status == 412 || response->status == 416)
        return fail_changed(error);
    if (!http_succeeded(response))
        return http_fail(response, error);
    int64_t size;
    if (!locate(response, &cursor->arriving, &size) || cursor->arriving > cursor->position)
        return weir_fail(error, "the server sent another range than was asked for");
    /* Not every server heeds the condition. */
    const char *header = http_header(response, download->version_header);
    g_autofree char *version = header ? download_version(header) : NULL;
    if ((version && !g_str_equal(version, download->version)) ||
        (size >= 0 && download->size >= 0 && size != download->size))
        return fail_changed(error);
    cursor->response = g_steal_pointer(&response);
    return true;
}

/* As http_read(), but passes over the bytes before the cursor's place. */
static ptrdiff_t receive(Cursor *cursor, void *data, size_t size, WeirError **error)
{
    for (;;) {
        size_t behind = cursor->position - cursor->arriving;
        ptrdiff_t count =
            http_read(cursor->response, data, behind ? MIN(size, behind) : size, error);
        cursor->arriving += MAX(count, 0);
        if (count <= 0 || !behind) {
            cursor->position += MAX(count, 0);
            return count;
        }
    }
}

/* Reads the next bytes, asking for those up to `end` whenever it has no response to read from. */
static ptrdiff_t advance(const Download *download, Cursor *cursor, int64_t end, void *data,
                         size_t size, WeirError **error)
{
    for (int failures = 0;;) {
        bool fresh = !cursor->response;
        if (fresh && !connect_cursor(download, cursor, end, error))
            return -1;
        GError *failure = NULL;
        ptrdiff_t count = receive(cursor, data, size, &failure);
        if (count > 0 || (!count && download->size < 0 && cursor->arriving == cursor->position))
            return count;
        g_clear_pointer(&cursor->response, http_response_free);
        if (!count && !fresh && download->version)
            continue; /* a range has ended */
        if (!count)
            weir_fail_as(&failure, WEIR_ERROR_TRANSIENT, "the body was cut short");
        if (!download->version) {
            g_propagate_error(error, failure);
            return -1;
        }
        if (!http_back_off(download->client, failure, failures++, error))
            return -1;
    }
}

/* Letting libcurl see the end of the body keeps the connection for the next request. */
static void finish(Cursor *cursor)
{
    if (!cursor->response)
        return;
    if (cursor->response->status == 206)
        http_read(cursor->response, &(char){0}, 1, NULL);
    g_clear_pointer(&cursor->response, http_response_free);
}

static ptrdiff_t read_next(void *self, void *data, size_t size, WeirError **error)
{
    Download *download = self;
    Cursor *stream = &download->stream;
    if (download->size >= 0)
        size = MIN(size, (size_t)(download->size - stream->position));
    if (!size) {
        finish(stream);
        return 0;
    }
    return advance(download, stream, UNBOUNDED, data, size, error);
}

static bool read_range(void *self, int64_t offset, void *data, size_t size, WeirError **error)
{
    Cursor cursor = {.position = offset};
    int64_t end = offset + (int64_t)size;
    while (cursor.position < end)
        if (advance(self, &cursor, end, (char *)data + (cursor.position - offset),
                    end - cursor.position, error) < 0)
            return false;
    finish(&cursor);
    return true;
}

static void pin(Download *download, const char *header, const char *version,
                const DownloadStyle *style)
{
    download->version_header = header;
    download->version = download_version(version);
    if (header == style->version_header)
        url_add_parameter(download->url, style->version_parameter, download->version);
    else if (g_str_equal(header, "etag"))
        download->condition = g_strdup_printf("If-Match: \"%s\"", download->version);
    else
        download->condition = g_strconcat("If-Unmodified-Since: ", version, NULL);
}

/* The best header that tells versions apart, or NULL. A weak ETag does not vouch for the bytes. */
static const char *choose_version_header(const HttpResponse *response, const DownloadStyle *style)
{
    if (style->version_header && http_header(response, style->version_header))
        return style->version_header;
    const char *tag = http_header(response, "etag");
    if (tag && !g_str_has_prefix(tag, "W/"))
        return "etag";
    return http_header(response, "last-modified") ? "last-modified" : NULL;
}

/* An empty object has no range to give, some servers refuse ranges or count them in rows, and a
 * part is of no use if the rest cannot be pinned to it. */
static bool needs_plain_request(const HttpResponse *response, const DownloadStyle *style)
{
    int64_t start, size;
    if (response->status != 206)
        return response->status == 416 || response->status == 501;
    return !locate(response, &start, &size) || start ||
           (style->starts_small && size > START_BYTES && !choose_version_header(response, style));
}

static bool start_stream(Download *download, const DownloadStyle *style, WeirError **error)
{
    g_autoptr(HttpResponse) response =
        get_range(download, 0, style->starts_small ? START_BYTES : UNBOUNDED, error);
    if (response && needs_plain_request(response, style)) {
        http_response_free(response);
        HttpRequest plain = {.url = download->url->str, .headers = {download->header}};
        response = http_start(download->client, &plain, error);
    }
    if (!response || !(http_succeeded(response) || http_fail(response, error)))
        return false;
    int64_t start;
    if (!locate(response, &start, &download->size) || start)
        return weir_fail(error, "the server sent only a part of the content (HTTP 206)");
    const char *header = choose_version_header(response, style);
    if (header)
        pin(download, header, http_header(response, header), style);
    download->stream.response = g_steal_pointer(&response);
    return true;
}

WeirInput *download_open(HttpClient *client, const char *url, const WeirEntry *listed,
                         const DownloadStyle *style, WeirError **error)
{
    static const WeirInputClass streamed = {sizeof streamed, read_next, .close = close_download};
    static const WeirInputClass ranged = {sizeof ranged, read_next, read_range,
                                          .close = close_download};
    g_autoptr(Download) download = g_new(Download, 1);
    *download = (Download){.client = client, .url = g_string_new(url), .header = style->header};
    if (listed && listed->size >= 0 && listed->version) {
        download->size = listed->size;
        pin(download, FIRST_GIVEN(style->version_header, "etag"), listed->version, style);
    } else if (!start_stream(download, style, error)) {
        return NULL;
    }

    const HttpResponse *first = download->stream.response;
    g_autofree char *next_url = NULL;
    if (first && style->find_next && !style->find_next(style->data, first, &next_url, error))
        return NULL;
    g_autofree char *media_type = first ? download_media_type(first) : NULL;
    WeirInputInfo info = {.size = download->size,
                          .version = download->version,
                          .media_type = media_type,
                          .next_url = next_url};
    bool has_ranges = download->version && (!first || first->status == 206);
    return weir_input_new(has_ranges ? &ranged : &streamed, g_steal_pointer(&download), &info);
}

char *download_media_type(const HttpResponse *response)
{
    const char *type = http_header(response, "content-type");
    return type ? g_ascii_strdown(type, (gssize)strcspn(type, "; ")) : NULL;
}
