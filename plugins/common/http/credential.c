#include "credential.h"

#include "url.h"

enum { RENEWAL_MARGIN_MICROSECONDS = 300 * G_USEC_PER_SEC, LONGEST_LIFE_SECONDS = 24 * 3600 };

static char *keep_hidden(WeirContext *context, const char *secret)
{
    if (secret)
        weir_hide_secret(context, secret);
    return g_strdup(secret);
}

Credential *credential_new(WeirContext *context, const char *origin, const char *id,
                           const char *secret, const char *token, int64_t expires)
{
    Credential *credential = g_atomic_rc_box_new(Credential);
    *credential = (Credential){g_strdup(origin), keep_hidden(context, id),
                               keep_hidden(context, secret), keep_hidden(context, token), expires};
    weir_log(context, "using %s", origin);
    return credential;
}

Credential *credential_anonymous(WeirContext *context, const char *origin)
{
    return credential_new(context, origin, NULL, NULL, NULL, 0);
}

/* Azure writes these numbers as strings. */
static int64_t seconds_in(const json_t *reply, const char *key)
{
    const char *text = json_text(reply, key);
    return text ? g_ascii_strtoll(text, NULL, 10) : json_integer_value(json_object_get(reply, key));
}

static Credential *request_token(HttpClient *client, const HttpRequest *request, const char *origin,
                                 WeirError **error)
{
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    json_auto_t *reply = http_call_json(client, request, error);
    const char *token = json_text(reply, "access_token");
    if (!token) {
        if (reply)
            weir_fail(error, "the reply has no access_token");
        g_prefix_error(error, "cannot get a token for %s: ", origin);
        return NULL;
    }
    int64_t end = seconds_in(reply, "expires_on");
    int64_t life = end > 0 ? end - now : seconds_in(reply, "expires_in");
    return credential_new(http_client_context(client), origin, NULL, NULL, token,
                          (now + CLAMP(life, 1, LONGEST_LIFE_SECONDS)) * G_USEC_PER_SEC);
}

Credential *credential_post_form(HttpClient *client, const char *url, const char *form,
                                 const char *origin, WeirError **error)
{
    HttpRequest request = {"POST", url, {URL_FORM_HEADER}, http_text_body(form), HTTP_BARE};
    return request_token(client, &request, origin, error);
}

Credential *credential_ask_machine(HttpClient *client, const char *url, const char *header,
                                   const char *origin)
{
    HttpRequest request = {.url = url, .headers = {header}, .flags = HTTP_BARE | HTTP_NEARBY};
    g_autoptr(GError) failure = NULL;
    Credential *credential = request_token(client, &request, origin, &failure);
    if (!credential)
        weir_log(http_client_context(client), "%s", failure->message);
    return credential;
}

static void clear_credential(void *data)
{
    Credential *credential = data;
    g_free(credential->origin);
    g_free(credential->id);
    g_free(credential->secret);
    g_free(credential->token);
}

void credential_unref(Credential *credential)
{
    g_atomic_rc_box_release_full(credential, clear_credential);
}

void credential_add_bearer(const Credential *credential, HttpMessage *message)
{
    if (credential->token)
        g_ptr_array_add(message->headers,
                        g_strconcat("Authorization: Bearer ", credential->token, NULL));
}

Credential *credential_cache_get(CredentialCache *cache, CredentialFind find, void *data,
                                 WeirError **error)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    int64_t now = g_get_real_time();
    if (cache->current && (!cache->current->expires || now < cache->renew_at))
        return g_atomic_rc_box_acquire(cache->current);

    /* While the old one lasts, a renewal that fails is merely tried again later. */
    bool lasts = cache->current && now < cache->current->expires;
    g_autoptr(Credential) found = find(data, lasts ? NULL : error);
    if (found && cache->current && !found->secret && !found->token) {
        g_clear_pointer(&found, credential_unref);
        weir_fail(lasts ? NULL : error, "cannot renew %s", cache->current->origin);
    }
    if (!found && !lasts)
        return NULL;
    if (found) {
        g_clear_pointer(&cache->current, credential_unref);
        cache->current = g_steal_pointer(&found);
    }
    int64_t expires = cache->current->expires;
    cache->renew_at = expires - MIN((expires - now) / 2, RENEWAL_MARGIN_MICROSECONDS);
    return g_atomic_rc_box_acquire(cache->current);
}

bool credential_cache_expire(CredentialCache *cache)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    cache->renew_at = 0;
    return cache->current && cache->current->expires;
}

char *credential_cache_origin(CredentialCache *cache)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&cache->lock);
    return g_strdup(cache->current ? cache->current->origin : "no credentials");
}

void credential_cache_clear(CredentialCache *cache)
{
    g_clear_pointer(&cache->current, credential_unref);
    g_mutex_clear(&cache->lock);
}

char *credential_read_file(WeirContext *context, const char *path, WeirError **error)
{
    char *token = NULL;
    if (g_file_get_contents(path, &token, NULL, error))
        weir_hide_secret(context, g_strstrip(token));
    return token;
}

json_t *credential_run(const char *const *command, WeirError **error)
{
    g_autofree char *output = NULL;
    g_autofree char *complaint = NULL;
    int status = 0;
    if (!g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH, NULL, NULL, &output,
                      &complaint, &status, error))
        return NULL;
    if (!g_spawn_check_wait_status(status, NULL)) {
        g_strstrip(complaint);
        weir_fail(error, "%s failed: %.*s", command[0], (int)strcspn(complaint, "\r\n"), complaint);
        return NULL;
    }
    json_auto_t *json = json_loads(output, 0, NULL);
    if (json_is_object(json))
        return json_incref(json);
    weir_fail(error, "%s did not print a JSON object", command[0]);
    return NULL;
}

const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

bool variable_is_true(const char *name)
{
    const char *value = variable(name);
    return value && (!g_ascii_strcasecmp(value, "true") || g_str_equal(value, "1"));
}

const char *first_given(const char *const *choices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (choices[i])
            return choices[i];
    return NULL;
}
