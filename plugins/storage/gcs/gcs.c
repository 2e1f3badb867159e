/* Google Cloud Storage, through its JSON API. */
#include "google/google.h"
#include "http/url.h"
#include "objects/store.h"

#include <inttypes.h>
#include <weir/plugin.h>

enum { CHUNK_GRANULE = 256 << 10, RESUME_INCOMPLETE = 308 };

typedef struct {
    ObjectStore store;
    Google *google;
} Bucket;

static GString *objects_url(const ObjectStore *store, const char *prefix)
{
    GString *url = g_string_new(NULL);
    g_string_printf(url, "%s/storage/v1/b/%s/o", prefix, store->bucket);
    return url;
}

static GString *object_url(const ObjectStore *store, const char *key, bool download)
{
    GString *url = g_string_append_c(objects_url(store, ""), '/');
    g_string_append_uri_escaped(url, key, NULL, false);
    return g_string_append(url, download ? "?alt=media" : "");
}

static bool list_page(ObjectListing *listing, WeirError **error)
{
    g_autoptr(GString) url = objects_url(listing->store, "");
    url_add_parameter(url, "fields", "nextPageToken,items(name,size,updated,generation)");
    url_add_parameter(url, "prefix", listing->prefix);
    url_add_parameter(url, "delimiter", listing->delimiter);
    url_add_parameter(url, "pageToken", listing->token);
    json_auto_t *page =
        http_call_json(listing->store->http, &(HttpRequest){.url = url->str}, error);
    if (!page)
        return false;
    size_t i;
    const json_t *item;
    json_array_foreach (json_object_get(page, "items"), i, item)
        if (!object_listed(listing, json_text(item, "name"), json_text(item, "size"),
                           json_text(item, "updated"), json_text(item, "generation"), error))
            return false;
    listing->next_token = g_strdup(json_text(page, "nextPageToken"));
    return true;
}

/* The ID of a resumable upload is its session's URL, which lets anyone who has it write. */
static bool begin(ObjectUpload *upload, WeirError **error)
{
    g_autoptr(GString) url = objects_url(upload->store, "/upload");
    url_add_parameter(url, "uploadType", "resumable");
    url_add_parameter(url, "name", upload->key);
    url_add_parameter(url, "ifGenerationMatch", upload->only_new ? "0" : NULL);
    g_autoptr(HttpResponse) response =
        object_publish(upload, &(HttpRequest){"POST", url->str}, error);
    if (!response)
        return false;
    const char *session = http_header(response, "location");
    if (!session)
        return weir_fail(error, "the server gave the upload no session");
    weir_hide_secret(upload->store->context, session);
    upload->id = url_follow(response->url, session, error);
    return upload->id != NULL;
}

/* How many bytes of the object the server says it has. */
static int64_t persisted(const HttpResponse *response)
{
    const char *range = http_header(response, "range");
    int64_t last = -1;
    if (range && g_str_has_prefix(range, "bytes=0-"))
        g_ascii_string_to_signed(range + strlen("bytes=0-"), 10, 0, G_MAXINT64 - 1, &last, NULL);
    return last + 1;
}

static HttpResponse *put_chunk(const ObjectUpload *upload, const ObjectPart *part, bool last,
                               WeirError **error)
{
    int64_t end = part->position + part->body.size;
    g_autofree char *span = part->body.size
                                ? g_strdup_printf("%" PRId64 "-%" PRId64, part->position, end - 1)
                                : g_strdup("*");
    g_autofree char *total = last ? g_strdup_printf("%" PRId64, end) : g_strdup("*");
    g_autofree char *range = g_strdup_printf("Content-Range: bytes %s/%s", span, total);
    HttpRequest request = {"PUT", upload->id, {range}, part->body, last ? HTTP_COMMIT : 0};
    return http_send(upload->store->http, &request, error);
}

/* The server may keep only the start of a chunk, and ignores bytes that it is sent twice. */
static bool send_chunk(const ObjectUpload *upload, ObjectPart rest, bool last, WeirError **error)
{
    for (int failures = 0;;) {
        g_autoptr(HttpResponse) response = put_chunk(upload, &rest, last, error);
        if (!response)
            return false;
        if (response->status != RESUME_INCOMPLETE)
            return (last && http_succeeded(response)) || object_fail(upload, response, error);
        int64_t kept = persisted(response) - rest.position;
        if (kept < 0 || kept > rest.body.size)
            return weir_fail(error, "the server has lost track of the upload");
        rest.position += kept;
        rest.body.offset += kept;
        rest.body.size -= kept;
        if (!rest.body.size && !last)
            return true;
        if (kept)
            continue;
        GError *failure = NULL;
        weir_fail_as(&failure, WEIR_ERROR_TRANSIENT, "the server keeps none of what it is sent");
        if (!http_back_off(upload->store->http, failure, failures++, error))
            return false;
    }
}

static bool send_part(const ObjectUpload *upload, ObjectPart *part, WeirError **error)
{
    return send_chunk(upload, *part, false, error);
}

static bool commit(const ObjectUpload *upload, const ObjectPart *tail, WeirError **error)
{
    return send_chunk(upload, *tail, true, error);
}

static char *abort_url(const ObjectUpload *upload)
{
    return g_strdup(upload->id);
}

static void close_bucket(void *self)
{
    Bucket *bucket = self;
    g_clear_pointer(&bucket->google, google_free);
    object_store_clear(&bucket->store);
    g_free(bucket);
}

static void *open_bucket(WeirContext *context, const void *config, const char *url,
                         WeirError **error)
{
    static const GoogleApi api = {"https://storage.googleapis.com", "STORAGE_EMULATOR_HOST",
                                  "https://www.googleapis.com/auth/devstorage.read_write"};
    /* Otherwise Google unpacks an object that is stored with Content-Encoding: gzip, which then
     * has neither its listed size nor ranges. */
    static const ObjectService service = {.object_url = object_url,
                                          .download = {.version_header = "x-goog-generation",
                                                       .version_parameter = "ifGenerationMatch",
                                                       .header = "Accept-Encoding: gzip"},
                                          .list_page = list_page,
                                          .begin = begin,
                                          .send_part = send_part,
                                          .commit = commit,
                                          .abort_url = abort_url,
                                          .granule = CHUNK_GRANULE};
    Bucket *bucket = g_new0(Bucket, 1);
    if (object_store_init(&bucket->store, &service, context, url, error))
        bucket->google = google_new(context, config, &api, error);
    if (!bucket->google) {
        close_bucket(bucket);
        return NULL;
    }
    bucket->store.http = google_client(bucket->google);
    return bucket;
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .options = google_options,
    .config_size = sizeof(GoogleConfig),
    .open = open_bucket,
    .close = close_bucket,
    OBJECT_STORE_CALLBACKS,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "gcs",
    .summary = "Google Cloud Storage",
    .schemes = "gs|gcs",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
