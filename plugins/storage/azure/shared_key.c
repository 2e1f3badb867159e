/* Azure's Shared Key signature of a request. */
#include "account.h"
#include "http/url.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DIGEST_BYTES = 32 };

static int compare_texts(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void append_headers(GString *text, const HttpMessage *message)
{
    static const char *const standard[] = {
        "Content-MD5",   "Content-Type",        "Date",  "If-Modified-Since", "If-Match",
        "If-None-Match", "If-Unmodified-Since", "Range",
    };
    /* The only x-ms- headers that this plugin sends, in the order that the signature wants. */
    static const char *const own[] = {"x-ms-date", "x-ms-version"};
    g_string_append(text, "\n\n"); /* no Content-Encoding, no Content-Language */
    if (message->body->size)
        g_string_append_printf(text, "%" PRId64, message->body->size);
    g_string_append_c(text, '\n');
    for (size_t i = 0; i < G_N_ELEMENTS(standard); i++)
        g_string_append_printf(text, "%s\n", http_message_header(message, standard[i]));
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++)
        g_string_append_printf(text, "%s:%s\n", own[i], http_message_header(message, own[i]));
}

static void append_resource(GString *text, const Account *account, const char *url)
{
    const char *target = url_target(url);
    size_t path = strcspn(target, "?");
    g_string_append_printf(text, "/%s%.*s", account->name, (int)path, target);
    g_auto(GStrv) pairs = g_strsplit(target + path + (target[path] == '?'), "&", -1);
    qsort(pairs, g_strv_length(pairs), sizeof *pairs, compare_texts);
    for (char **pair = pairs; *pair; pair++) {
        g_autofree char *plain = g_uri_unescape_string(g_strdelimit(*pair, "=", ':'), NULL);
        g_string_append_printf(text, "\n%s", plain);
    }
}

void shared_key_sign(const Account *account, HttpMessage *message)
{
    g_autoptr(GString) text = g_string_append_c(g_string_new(message->method), '\n');
    append_headers(text, message);
    append_resource(text, account, message->url->str);

    gsize size = 0;
    g_autofree guchar *key = g_base64_decode(account->key, &size);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, key, size);
    g_hmac_update(hmac, (guchar *)text->str, (gssize)text->len);
    guint8 digest[DIGEST_BYTES];
    g_hmac_get_digest(hmac, digest, &(gsize){sizeof digest});
    g_autofree char *signature = g_base64_encode(digest, sizeof digest);
    g_ptr_array_add(message->headers,
                    g_strdup_printf("Authorization: SharedKey %s:%s", account->name, signature));
}
