/* One web server, as a source or a sink. */
#ifndef WEIR_HTTP_SITE_H
#define WEIR_HTTP_SITE_H

#include "http/http.h"

#include <weir/storage.h>

typedef struct {
    const char *const *headers;
    const char *bearer_token;
    bool follow_links;
    const char *next_path;
    const char *cursor_path;
    const char *cursor_param;
    const char *content_type;
    HttpConfig http;
} Config;

typedef struct {
    WeirContext *context;
    const Config *config;
    HttpClient *http;
    char *home;         /* the URL that the user gave, as site_address() makes it */
    GPtrArray *headers; /* that go to the home's server, and to no other */
    const char *identity;
} Site;

/* http.c */

/* The URL as a request takes it: encoded, and without a user, a password or a fragment. */
char *site_address(const char *url, WeirError **error);

/* paging.c */

/* The `find_next` of a DownloadStyle, for a Site: follows the Link header. */
bool paging_find_link(void *data, const HttpResponse *response, char **url, WeirError **error);
/* Opens a page that names the next one in its JSON. */
WeirInput *paging_open(const Site *site, const char *url, WeirError **error);

/* webhook.c */

WeirOutput *webhook_open(void *self, const char *url, uint32_t flags, WeirError **error);

#endif
