/* Amazon S3, and the stores that speak its protocol. */
#include "aws/aws.h"
#include "http/url.h"
#include "http/xml.h"
#include "objects/store.h"

#include <weir/plugin.h>

typedef struct {
    ObjectStore store;
    Aws *aws;
} Bucket;

static GString *object_url(G_GNUC_UNUSED const ObjectStore *store, const char *key,
                           G_GNUC_UNUSED bool download)
{
    return object_path(key);
}

/* Keys are asked for in encoded form, because XML cannot hold every character that they can. */
static bool report_object(const ObjectListing *listing, GHashTable *record, bool encoded,
                          WeirError **error)
{
    g_autofree char *listed = g_strdup(xml_field(record, "Key"));
    g_autofree char *key = encoded && listed
                               ? g_uri_unescape_string(g_strdelimit(listed, "+", ' '), NULL)
                               : g_strdup(listed);
    return object_listed(listing, key, xml_field(record, "Size"), xml_field(record, "LastModified"),
                         xml_field(record, "ETag"), error);
}

static bool list_page(ObjectListing *listing, WeirError **error)
{
    g_autoptr(GString) url = g_string_new("/?list-type=2&encoding-type=url");
    url_add_parameter(url, "prefix", listing->prefix);
    url_add_parameter(url, "delimiter", listing->delimiter);
    url_add_parameter(url, "continuation-token", listing->token);
    g_autoptr(XmlReply) page = http_call_xml(listing->store->http, &(HttpRequest){.url = url->str},
                                             "ListBucketResult", "Contents", error);
    if (!page)
        return false;
    bool encoded = !g_strcmp0(xml_field(page->fields, "EncodingType"), "url");
    for (guint i = 0; i < page->records->len; i++)
        if (!report_object(listing, page->records->pdata[i], encoded, error))
            return false;
    if (g_strcmp0(xml_field(page->fields, "IsTruncated"), "true") != 0)
        return true;
    listing->next_token = g_strdup(xml_field(page->fields, "NextContinuationToken"));
    return listing->next_token ||
           weir_fail(error, "the server cut the list short without saying how to go on");
}

/* Even a small object is a multipart upload, as only that is sent first and published later. */
static bool begin(ObjectUpload *upload, WeirError **error)
{
    g_autoptr(GString) url = g_string_append(object_path(upload->key), "?uploads=");
    g_autoptr(XmlReply) reply = http_call_xml(upload->store->http, &(HttpRequest){"POST", url->str},
                                              "InitiateMultipartUploadResult", NULL, error);
    if (!reply)
        return false;
    upload->id = g_strdup(xml_field(reply->fields, "UploadId"));
    return upload->id || weir_fail(error, "the server gave the upload no ID");
}

static char *upload_url(const ObjectUpload *upload)
{
    GString *url = object_path(upload->key);
    url_add_parameter(url, "uploadId", upload->id);
    return g_string_free(url, false);
}

static bool send_part(const ObjectUpload *upload, ObjectPart *part, WeirError **error)
{
    g_autofree char *base = upload_url(upload);
    g_autofree char *url = g_strdup_printf("%s&partNumber=%u", base, part->index + 1);
    g_autoptr(HttpResponse) response =
        http_call(upload->store->http, &(HttpRequest){"PUT", url, .body = part->body}, error);
    if (!response)
        return false;
    part->receipt = g_strdup(http_header(response, "etag"));
    return part->receipt || weir_fail(error, "the server gave an uploaded part no ETag");
}

static bool commit(const ObjectUpload *upload, G_GNUC_UNUSED const ObjectPart *tail,
                   WeirError **error)
{
    g_autoptr(GString) list = g_string_new("<CompleteMultipartUpload>");
    for (guint i = 0; i < upload->parts->len; i++) {
        g_autofree char *tag = g_markup_escape_text(upload->parts->pdata[i], -1);
        g_string_append_printf(list, "<Part><PartNumber>%u</PartNumber><ETag>%s</ETag></Part>",
                               i + 1, tag);
    }
    g_string_append(list, "</CompleteMultipartUpload>");
    g_autofree char *url = upload_url(upload);
    HttpRequest request = {
        "POST",
        url,
        {"Content-Type: application/xml", upload->only_new ? "If-None-Match: *" : NULL},
        http_text_body(list->str),
        HTTP_COMMIT};
    /* S3 answers 200 at once, and says in the body whether joining the parts then worked. */
    for (int failures = 0;; failures++) {
        g_autoptr(HttpResponse) response = object_publish(upload, &request, error);
        if (!response)
            return false;
        g_autoptr(XmlReply) reply =
            xml_reply_parse(http_body(response), "CompleteMultipartUploadResult", NULL, NULL);
        if (reply)
            return true;
        GError *failure = NULL;
        response->status = 500;
        http_fail(response, &failure);
        if (!http_back_off(upload->store->http, failure, failures, error))
            return false;
    }
}

static void close_bucket(void *self)
{
    Bucket *bucket = self;
    g_clear_pointer(&bucket->aws, aws_free);
    object_store_clear(&bucket->store);
    g_free(bucket);
}

static void *open_bucket(WeirContext *context, const void *config, const char *url,
                         WeirError **error)
{
    static const ObjectService service = {.object_url = object_url,
                                          .list_page = list_page,
                                          .begin = begin,
                                          .send_part = send_part,
                                          .commit = commit,
                                          .abort_url = upload_url};
    Bucket *bucket = g_new0(Bucket, 1);
    if (object_store_init(&bucket->store, &service, context, url, error))
        bucket->aws = aws_new(context, config, "s3", error);
    if (!bucket->aws) {
        close_bucket(bucket);
        return NULL;
    }
    aws_set_bucket(bucket->aws, bucket->store.bucket);
    bucket->store.http = aws_client(bucket->aws);
    return bucket;
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .options = aws_options,
    .config_size = sizeof(AwsConfig),
    .open = open_bucket,
    .close = close_bucket,
    OBJECT_STORE_CALLBACKS,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "s3",
    .summary = "Amazon S3 and compatible object stores",
    .schemes = "s3|s3a",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
