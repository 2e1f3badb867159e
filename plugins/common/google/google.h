/* Talking to a Google Cloud API: its endpoint, and OAuth 2 tokens for it. */
#ifndef WEIR_COMMON_GOOGLE_H
#define WEIR_COMMON_GOOGLE_H

#include "http/http.h"

typedef struct {
    const char *endpoint;
    const char *credentials;
    bool anonymous;
    HttpConfig http;
} GoogleConfig;

/* For a WEIR_OPTION_GROUP whose offset is that of a GoogleConfig. Includes the HTTP options. */
extern const WeirOption google_options[];

typedef struct {
    const char *endpoint;
    const char *emulator_variable; /* that names a stand-in, as a URL or as host:port */
    const char *scope;
} GoogleApi;

/* Safe in several threads at once. */
typedef struct Google Google;

/* No credentials are looked for before the first request. `api` must outlive the result. */
Google *google_new(WeirContext *context, const GoogleConfig *config, const GoogleApi *api,
                   WeirError **error);
void google_free(Google *google);
/* A URL that starts with "/" is completed with the endpoint. Only that server gets the token. */
HttpClient *google_client(const Google *google);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Google, google_free)

#endif
