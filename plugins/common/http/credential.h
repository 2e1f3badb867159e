/* Credentials that are found on first use and renewed before they expire. */
#ifndef WEIR_COMMON_HTTP_CREDENTIAL_H
#define WEIR_COMMON_HTTP_CREDENTIAL_H

#include "http.h"

/* Immutable and counted. With neither a secret nor a token, it stands for anonymous access. */
typedef struct {
    char *origin; /* where it came from, to follow "weir used" */
    char *id, *secret, *token;
    int64_t expires; /* microseconds since 1970, or 0 for never */
} Credential;

/* Copies the strings, which may be NULL, and keeps all but the origin out of messages. */
Credential *credential_new(WeirContext *context, const char *origin, const char *id,
                           const char *secret, const char *token, int64_t expires);
Credential *credential_anonymous(WeirContext *context, const char *origin);
/* Sends a form to an OAuth 2 token service, and takes the bearer token from the reply. */
Credential *credential_post_form(HttpClient *client, const char *url, const char *form,
                                 const char *origin, WeirError **error);
/* The same from a metadata service. NULL if this machine has none, or has no identity. */
Credential *credential_ask_machine(HttpClient *client, const char *url, const char *header,
                                   const char *origin);
void credential_unref(Credential *credential);
/* Adds the Authorization header, unless there is no token. */
void credential_add_bearer(const Credential *credential, HttpMessage *message);

/* All zeros is an empty cache. */
typedef struct {
    GMutex lock;
    Credential *current;
    int64_t renew_at;
} CredentialCache;

typedef Credential *(*CredentialFind)(void *data, WeirError **error);

/* Calls `find` when the cache has nothing fresh, in one thread while the others wait. */
Credential *credential_cache_get(CredentialCache *cache, CredentialFind find, void *data,
                                 WeirError **error);
/* Has the next call look again, if what the cache holds can expire. Returns whether it can. */
bool credential_cache_expire(CredentialCache *cache);
/* For the caller to free. */
char *credential_cache_origin(CredentialCache *cache);
void credential_cache_clear(CredentialCache *cache);

/* A token that lives in a file, without the white space around it. For the caller to free. */
char *credential_read_file(WeirContext *context, const char *path, WeirError **error);
/* Runs a program, with no shell, that prints a JSON object. */
json_t *credential_run(const char *const *command, WeirError **error);

/* From the environment. NULL if it is unset or empty. */
const char *variable(const char *name);
bool variable_is_true(const char *name);
/* The first of the strings that is not NULL. */
#define FIRST_GIVEN(...)                                                                           \
    first_given((const char *[]){__VA_ARGS__}, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))
const char *first_given(const char *const *choices, size_t count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Credential, credential_unref)

#endif
