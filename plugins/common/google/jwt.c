#include "jwt.h"

#include <glib.h>
#include <openssl/pem.h>
#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(BIO, BIO_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_PKEY, EVP_PKEY_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(EVP_MD_CTX, EVP_MD_CTX_free)

static void append_base64url(GString *token, const void *data, size_t size)
{
    g_autofree char *text = g_base64_encode(data, size);
    g_strdelimit(g_strdelimit(text, "+", '-'), "/", '_');
    g_string_append_printf(token, "%s%.*s", token->len ? "." : "", (int)strcspn(text, "="), text);
}

static void append_json(GString *token, const json_t *json)
{
    g_autofree char *text = json_dumps(json, JSON_COMPACT);
    append_base64url(token, text, strlen(text));
}

char *jwt_sign(const json_t *claims, const char *pem_key, const char *key_id, WeirError **error)
{
    json_auto_t *header = json_pack("{ss ss ss*}", "alg", "RS256", "typ", "JWT", "kid", key_id);
    g_autoptr(GString) token = g_string_new(NULL);
    append_json(token, header);
    append_json(token, claims);

    /* An empty passphrase, unlike none, keeps OpenSSL from prompting. */
    g_autoptr(BIO) source = BIO_new_mem_buf(pem_key, -1);
    g_autoptr(EVP_PKEY) key = PEM_read_bio_PrivateKey(source, NULL, NULL, "");
    g_autoptr(EVP_MD_CTX) signer = EVP_MD_CTX_new();
    size_t size = key ? EVP_PKEY_size(key) : 0;
    g_autofree unsigned char *signature = g_malloc(size);
    if (!key || EVP_DigestSignInit(signer, NULL, EVP_sha256(), NULL, key) != 1 ||
        EVP_DigestSign(signer, signature, &size, (unsigned char *)token->str, token->len) != 1) {
        weir_fail(error, "its private_key is not an RSA key in PEM form");
        return NULL;
    }
    append_base64url(token, signature, size);
    return g_strdup(token->str);
}
