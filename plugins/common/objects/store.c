#include "store.h"

#include "http/spool.h"

#include <curl/curl.h>
#include <weir/values.h>

#define BUCKET_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-._$"

bool object_store_init(ObjectStore *store, const ObjectService *service, WeirContext *context,
                       const char *url, WeirError **error)
{
    *store = (ObjectStore){.service = service, .context = context, .tails = SPOOL_EMPTY};
    const char *separator = strstr(url, "://");
    const char *bucket = separator ? separator + strlen("://") : "";
    size_t length = strspn(bucket, BUCKET_CHARACTERS);
    if (!length || (bucket[length] && bucket[length] != '/'))
        return weir_fail(error,
                         "the URL must start with the name of one bucket or container, as "
                         "in %s://name/folder/file.csv",
                         separator ? g_uri_peek_scheme(url) : "s3");
    store->bucket = g_strndup(bucket, length);
    store->root = g_strdup_printf("%.*s/", (int)(bucket + length - url), url);
    return true;
}

void object_store_clear(ObjectStore *store)
{
    spool_clear(&store->tails);
    g_mutex_clear(&store->lock);
    g_free(store->root);
    g_free(store->bucket);
}

const char *object_key(const ObjectStore *store, const char *url, WeirError **error)
{
    size_t length = strlen(store->root) - 1;
    if (!strncmp(url, store->root, length) && (!url[length] || url[length] == '/'))
        return url + length + (url[length] == '/');
    weir_fail(error, "%s is not in %s", url, store->root);
    return NULL;
}

GString *object_path(const char *key)
{
    return g_string_append_uri_escaped(g_string_new("/"), key, "/", false);
}

/* Consoles make a folder by storing an empty object under such a name. */
static bool is_folder(const char *key)
{
    return !*key || g_str_has_suffix(key, "/");
}

WeirInput *object_open_input(void *self, const WeirEntry *entry, WeirError **error)
{
    const ObjectStore *store = self;
    const char *key = object_key(store, entry->url, error);
    if (!key)
        return NULL;
    if (is_folder(key)) {
        weir_fail_as(error, WEIR_ERROR_NOT_FOUND, "not found: no object has this name");
        return NULL;
    }
    g_autoptr(GString) url = store->service->object_url(store, key, true);
    DownloadStyle style = store->service->download;
    style.starts_small = entry->random_access;
    g_autoptr(GError) failure = NULL;
    WeirInput *input = download_open(store->http, url->str, entry, &style, &failure);
    if (input)
        return input;
    /* Whoever may list only some folders is refused a missing key, and a glob is such a key. */
    WeirErrorKind kind = weir_error_kind(failure);
    bool is_glob = kind == WEIR_ERROR_FATAL && entry->size < 0 && strpbrk(key, "*?");
    weir_fail_as(error, is_glob ? WEIR_ERROR_NOT_FOUND : kind, "%s", failure->message);
    return NULL;
}

static int64_t parse_time(const char *text)
{
    int64_t microseconds;
    if (!text)
        return 0;
    if (weir_parse_timestamp((WeirText){text, strlen(text)}, WEIR_MICROS, &microseconds,
                             &(bool){0}))
        return microseconds;
    return MAX(curl_getdate(text, NULL), 0) * G_USEC_PER_SEC;
}

bool object_listed(const ObjectListing *listing, const char *key, const char *size,
                   const char *modified, const char *version, WeirError **error)
{
    if (!key || !g_str_has_prefix(key, listing->prefix))
        return weir_fail(error, "the server listed an object with no name, or from another folder");
    if (is_folder(key))
        return true;
    g_autofree char *url = g_strconcat(listing->store->root, key, NULL);
    g_autofree char *plain_version = version ? download_version(version) : NULL;
    WeirEntry entry = {url, -1, parse_time(modified), plain_version};
    if (size)
        g_ascii_string_to_signed(size, 10, 0, G_MAXINT64, &entry.size, NULL);
    listing->found(listing->data, &entry);
    return true;
}

bool object_list(void *self, const char *prefix, int depth, WeirFound found, void *data,
                 WeirError **error)
{
    ObjectStore *store = self;
    ObjectListing listing = {.prefix = object_key(store, prefix, error),
                             .delimiter = depth ? NULL : "/",
                             .store = store,
                             .found = found,
                             .data = data};
    if (!listing.prefix)
        return false;
    g_autoptr(GHashTable) tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (;;) {
        g_autoptr(GError) failure = NULL;
        if (!store->service->list_page(&listing, &failure)) {
            /* A missing bucket is a mistake, not a folder with no files in it yet. */
            WeirErrorKind kind = weir_error_kind(failure);
            return weir_fail_as(error, kind == WEIR_ERROR_NOT_FOUND ? WEIR_ERROR_FATAL : kind,
                                "cannot list %s: %s", prefix, failure->message);
        }
        listing.token = listing.next_token;
        if (!listing.token)
            return true;
        if (!g_hash_table_add(tokens, g_steal_pointer(&listing.next_token)))
            return weir_fail(error, "cannot list %s: the server's pages go in a circle", prefix);
    }
}

bool object_remove(void *self, const char *url, WeirError **error)
{
    const ObjectStore *store = self;
    const char *key = object_key(store, url, error);
    /* The same request without a key would remove the bucket. */
    if (!key || (!*key && !weir_fail(error, "%s names no object", url)))
        return false;
    g_autoptr(GString) address = store->service->object_url(store, key, false);
    g_autoptr(HttpResponse) response =
        http_send(store->http, &(HttpRequest){"DELETE", address->str}, error);
    return response &&
           (http_succeeded(response) || response->status == 404 || http_fail(response, error));
}
