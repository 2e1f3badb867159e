/* A URL as a WeirInput: streamed or read by ranges, resumed when a connection is lost, and always
 * from one version of the object. */
#ifndef WEIR_COMMON_HTTP_DOWNLOAD_H
#define WEIR_COMMON_HTTP_DOWNLOAD_H

#include "http.h"

#include <weir/storage.h>

typedef struct {
    /* For a service whose versions are not ETags: the response header that holds one, and the
     * query parameter that demands it. */
    const char *version_header;
    const char *version_parameter;
    const char *header; /* to send with every request, or NULL */
    /* The first request asks for only the start, as the reader wants ranges. */
    bool starts_small;
    /* Sets `*url` to the next page's, or leaves it. */
    bool (*find_next)(void *data, const HttpResponse *response, char **url, WeirError **error);
    void *data;
} DownloadStyle;

/* With a size and a version in `listed`, which may be NULL, nothing is asked before a read. */
WeirInput *download_open(HttpClient *client, const char *url, const WeirEntry *listed,
                         const DownloadStyle *style, WeirError **error);
/* Listings and headers differ in whether they quote an ETag; this is it without quotes. */
char *download_version(const char *version);
/* The Content-Type in lower case and without its parameters, or NULL. */
char *download_media_type(const HttpResponse *response);

#endif
