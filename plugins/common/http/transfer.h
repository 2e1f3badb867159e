/* Private to the HTTP layer: the client's insides, and one exchange with a server. */
#ifndef WEIR_COMMON_HTTP_TRANSFER_H
#define WEIR_COMMON_HTTP_TRANSFER_H

#include "http.h"

#include <curl/curl.h>

struct HttpClient {
    WeirContext *context;
    HttpConfig config;
    HttpService service;
    void *self;
    GAsyncQueue *idle; /* of CURLM, each holding open connections */
};

/* Sends the message once and waits for the response's headers. On a failure, `sent` tells whether
 * the server may have seen the message. */
HttpResponse *transfer_start(HttpClient *client, const HttpMessage *message, uint32_t flags,
                             bool *sent, WeirError **error);
/* The seconds that Retry-After asks for, or 0. */
int64_t transfer_retry_after(const HttpResponse *response);

#endif
