/* An Azure storage account: where it is, and how requests to it are authorised. */
#ifndef WEIR_AZURE_ACCOUNT_H
#define WEIR_AZURE_ACCOUNT_H

#include "http/credential.h"

typedef struct {
    const char *account;
    const char *endpoint;
    bool anonymous;
    HttpConfig http;
} AzureConfig;

typedef struct {
    WeirContext *context;
    /* Completes a URL that starts with "/container". */
    HttpClient *http;
    char *name;
    char *endpoint;
    /* At most one of these is set. With neither, a token is looked for unless `anonymous`. */
    char *key, *signature;
    bool anonymous;
    const char *origin; /* of the key or the shared access signature */
    CredentialCache tokens;
} Account;

/* account.c */

/* The account must start as zeros, and is to be cleared after a failure too. */
bool account_init(Account *account, WeirContext *context, const AzureConfig *config,
                  WeirError **error);
void account_clear(Account *account);

/* identity.c */

/* A CredentialFind for an Account. */
Credential *identity_find_token(void *data, WeirError **error);

/* shared_key.c */

void shared_key_sign(const Account *account, HttpMessage *message);

#endif
