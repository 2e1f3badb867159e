/* Azure Blob Storage. */
#include "account.h"
#include "http/url.h"
#include "http/xml.h"
#include "objects/store.h"

#include <weir/plugin.h>

typedef struct {
    ObjectStore store;
    Account account;
} Container;

static const WeirOption options[] = {
    {.name = "azure_account",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(AzureConfig, account),
     .help = "Storage account (default: AZURE_STORAGE_ACCOUNT)"},
    {.name = "endpoint",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(AzureConfig, endpoint),
     .help = "Address of the account's blob service, if it is not the usual one"},
    {.name = "anonymous",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(AzureConfig, anonymous),
     .help = "Use no credentials, as for public data"},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(AzureConfig, http), .group = http_options},
    {0},
};

static GString *blob_url(const ObjectStore *store, const char *key, G_GNUC_UNUSED bool download)
{
    return g_string_prepend_c(g_string_prepend(object_path(key), store->bucket), '/');
}

static bool list_page(ObjectListing *listing, WeirError **error)
{
    g_autoptr(GString) url = g_string_new(NULL);
    g_string_printf(url, "/%s?restype=container&comp=list", listing->store->bucket);
    url_add_parameter(url, "prefix", *listing->prefix ? listing->prefix : NULL);
    url_add_parameter(url, "delimiter", listing->delimiter);
    url_add_parameter(url, "marker", listing->token);
    g_autoptr(XmlReply) page = http_call_xml(listing->store->http, &(HttpRequest){.url = url->str},
                                             "EnumerationResults", "Blob", error);
    if (!page)
        return false;
    for (guint i = 0; i < page->records->len; i++) {
        GHashTable *blob = page->records->pdata[i];
        /* An account with a hierarchical namespace lists its folders as blobs. */
        if (g_strcmp0(xml_field(blob, "ResourceType"), "directory") != 0 &&
            !object_listed(listing, xml_field(blob, "Name"), xml_field(blob, "Content-Length"),
                           xml_field(blob, "Last-Modified"), xml_field(blob, "Etag"), error))
            return false;
    }
    listing->next_token = g_strdup(xml_field(page->fields, "NextMarker"));
    return true;
}

/* Azure has no sessions. The ID keeps this upload's blocks apart from any other's. */
static bool begin(ObjectUpload *upload, G_GNUC_UNUSED WeirError **error)
{
    upload->id = g_uuid_string_random();
    return true;
}

static bool send_block(const ObjectUpload *upload, ObjectPart *part, WeirError **error)
{
    /* A block may not be empty, but the list of blocks may. */
    if (!part->body.size)
        return true;
    g_autofree char *name = g_strdup_printf("%s%012u", upload->id, part->index);
    part->receipt = g_base64_encode((guchar *)name, strlen(name));
    g_autoptr(GString) url =
        g_string_append(blob_url(upload->store, upload->key, false), "?comp=block");
    url_add_parameter(url, "blockid", part->receipt);
    g_autoptr(HttpResponse) response =
        http_call(upload->store->http, &(HttpRequest){"PUT", url->str, .body = part->body}, error);
    return response != NULL;
}

static bool commit(const ObjectUpload *upload, G_GNUC_UNUSED const ObjectPart *tail,
                   WeirError **error)
{
    g_autoptr(GString) list = g_string_new("<?xml version=\"1.0\" encoding=\"utf-8\"?><BlockList>");
    for (guint i = 0; i < upload->parts->len; i++)
        if (upload->parts->pdata[i])
            g_string_append_printf(list, "<Latest>%s</Latest>", (char *)upload->parts->pdata[i]);
    g_string_append(list, "</BlockList>");
    g_autoptr(GString) url =
        g_string_append(blob_url(upload->store, upload->key, false), "?comp=blocklist");
    HttpRequest request = {
        "PUT",
        url->str,
        {"Content-Type: application/xml", upload->only_new ? "If-None-Match: *" : NULL},
        http_text_body(list->str),
        HTTP_COMMIT};
    g_autoptr(HttpResponse) response = object_publish(upload, &request, error);
    return response != NULL;
}

static void close_container(void *self)
{
    Container *container = self;
    account_clear(&container->account);
    object_store_clear(&container->store);
    g_free(container);
}

static void *open_container(WeirContext *context, const void *config, const char *url,
                            WeirError **error)
{
    static const ObjectService service = {.object_url = blob_url,
                                          .list_page = list_page,
                                          .begin = begin,
                                          .send_part = send_block,
                                          .commit = commit};
    Container *container = g_new0(Container, 1);
    if (!object_store_init(&container->store, &service, context, url, error) ||
        !account_init(&container->account, context, config, error)) {
        close_container(container);
        return NULL;
    }
    container->store.http = container->account.http;
    return container;
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .options = options,
    .config_size = sizeof(AzureConfig),
    .open = open_container,
    .close = close_container,
    OBJECT_STORE_CALLBACKS,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "azure",
    .summary = "Azure Blob Storage",
    .schemes = "az|azure",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
