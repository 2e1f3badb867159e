/* Talking to any AWS service: its region, its endpoint, credentials and signatures. */
#ifndef WEIR_COMMON_AWS_H
#define WEIR_COMMON_AWS_H

#include "http/http.h"

typedef struct {
    const char *region;
    const char *endpoint;
    const char *profile;
    bool anonymous;
    HttpConfig http;
} AwsConfig;

/* For a WEIR_OPTION_GROUP whose offset is that of an AwsConfig. Includes the HTTP options. */
extern const WeirOption aws_options[];

/* Safe in several threads at once. */
typedef struct Aws Aws;

/* `service` is its name in signatures: "s3", "sqs", "dynamodb". No credentials are looked for
 * before the first request. */
Aws *aws_new(WeirContext *context, const AwsConfig *config, const char *service, WeirError **error);
void aws_free(Aws *aws);

/* Signs every request. A URL that starts with "/" is completed with the service's endpoint. Paths
 * and queries must be encoded as g_uri_escape_string() does it. */
HttpClient *aws_client(const Aws *aws);
/* For S3: such URLs are then within this bucket, in whichever region the server says it is. */
void aws_set_bucket(Aws *aws, const char *bucket);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Aws, aws_free)

#endif
