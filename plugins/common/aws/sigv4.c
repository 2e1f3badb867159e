/* AWS Signature Version 4. libcurl has its own, which before version 8 neither sorts a query nor
 * signs what S3 needs. */
#include "account.h"
#include "http/url.h"

#include <stdlib.h>

enum { DIGEST_BYTES = 32, DATE_CHARACTERS = 8 };

/* Orders "name=value" or "name:value" by name first, which plain comparison does not. */
static int compare_pairs(const void *first, const void *second)
{
    const char *a = *(char *const *)first, *b = *(char *const *)second;
    size_t a_name = strcspn(a, "=:"), b_name = strcspn(b, "=:");
    int order = memcmp(a, b, MIN(a_name, b_name));
    return order ? order : a_name != b_name ? (a_name < b_name ? -1 : 1) : strcmp(a, b);
}

static void append_query(GString *canonical, const char *query)
{
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    qsort(pairs, g_strv_length(pairs), sizeof *pairs, compare_pairs);
    for (char **pair = pairs; *pair; pair++)
        g_string_append_printf(canonical, "%s%s%s", pair == pairs ? "" : "&", *pair,
                               strchr(*pair, '=') ? "" : "=");
    g_string_append_c(canonical, '\n');
}

/* Signs only the headers that must be: a proxy may rewrite the others. Returns their names. */
static char *append_headers(GString *canonical, const HttpMessage *message)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < message->headers->len; i++) {
        const char *header = message->headers->pdata[i];
        g_autofree char *name = g_ascii_strdown(header, (gssize)strcspn(header, ":"));
        if (g_str_has_prefix(name, "x-amz-") || g_str_equal(name, "host") ||
            g_str_equal(name, "content-type"))
            g_ptr_array_add(lines,
                            g_strconcat(name, ":", http_message_header(message, name), NULL));
    }
    g_ptr_array_sort(lines, compare_pairs);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < lines->len; i++) {
        const char *line = lines->pdata[i];
        g_string_append_printf(canonical, "%s\n", line);
        g_string_append_printf(names, "%s%.*s", i ? ";" : "", (int)strcspn(line, ":"), line);
    }
    g_string_append_printf(canonical, "\n%s\n", names->str);
    return g_string_free(names, false);
}

static char *signature(const char *secret, const char *scope, const char *text)
{
    g_autofree char *start = g_strconcat("AWS4", secret, NULL);
    g_auto(GStrv) steps = g_strsplit(scope, "/", -1);
    guint8 key[DIGEST_BYTES];
    for (char **step = steps; *step; step++) {
        g_autoptr(GHmac) hmac = step == steps
                                    ? g_hmac_new(G_CHECKSUM_SHA256, (guint8 *)start, strlen(start))
                                    : g_hmac_new(G_CHECKSUM_SHA256, key, sizeof key);
        g_hmac_update(hmac, (guint8 *)*step, -1);
        g_hmac_get_digest(hmac, key, &(gsize){sizeof key});
    }
    return g_compute_hmac_for_string(G_CHECKSUM_SHA256, key, sizeof key, text, -1);
}

/* Hashing a streamed body would mean reading it twice, and S3 lets it go unsigned. */
static char *payload_hash(const HttpBody *body)
{
    if (body->size && !body->data)
        return g_strdup("UNSIGNED-PAYLOAD");
    return g_compute_checksum_for_data(G_CHECKSUM_SHA256, (const guchar *)body->data, body->size);
}

bool aws_sign(HttpMessage *message, const Credential *credential, const char *service,
              const char *region, WeirError **error)
{
    g_autofree char *origin = url_origin(message->url->str);
    if (!origin)
        return weir_fail(error, "the service's address is not an http or https URL");
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *stamp = g_date_time_format(now, "%Y%m%dT%H%M%SZ");
    g_autofree char *payload = payload_hash(message->body);
    bool is_s3 = g_str_equal(service, "s3");
    http_add_header(message, "Host", url_after_scheme(origin));
    http_add_header(message, "X-Amz-Date", stamp);
    if (is_s3)
        http_add_header(message, "X-Amz-Content-Sha256", payload);
    if (credential->token)
        http_add_header(message, "X-Amz-Security-Token", credential->token);

    const char *target = url_target(message->url->str), *query = strchr(target, '?');
    g_autofree char *path = g_strndup(target, strcspn(target, "?"));
    g_autoptr(GString) canonical = g_string_new(NULL);
    g_string_printf(canonical, "%s\n%s", message->method, *path ? "" : "/");
    /* Every service but S3 has its path encoded a second time. */
    g_string_append_uri_escaped(canonical, path, is_s3 ? "/%" : "/", false);
    g_string_append_c(canonical, '\n');
    append_query(canonical, query ? query + 1 : "");
    g_autofree char *names = append_headers(canonical, message);
    g_string_append(canonical, payload);

    g_autofree char *scope =
        g_strdup_printf("%.*s/%s/%s/aws4_request", DATE_CHARACTERS, stamp, region, service);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, canonical->str, -1);
    g_autofree char *text = g_strjoin("\n", "AWS4-HMAC-SHA256", stamp, scope, digest, NULL);
    g_autofree char *signed_text = signature(credential->secret, scope, text);
    g_ptr_array_add(message->headers,
                    g_strdup_printf("Authorization: AWS4-HMAC-SHA256 Credential=%s/%s, "
                                    "SignedHeaders=%s, Signature=%s",
                                    credential->id, scope, names, signed_text));
    return true;
}
