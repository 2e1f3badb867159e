#include "account.h"
#include "http/url.h"
#include "http/xml.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS "-"

enum { LONGEST_NAME = 63 };

const WeirOption aws_options[] = {
    {.name = "region",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(AwsConfig, region),
     .help = "AWS region (default: AWS_REGION, the profile's, or us-east-1)"},
    {.name = "endpoint",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(AwsConfig, endpoint),
     .aliases = "endpoint_url",
     .help = "Address of a server other than Amazon's (default: AWS_ENDPOINT_URL)"},
    {.name = "aws_profile",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(AwsConfig, profile),
     .help = "Profile in the AWS CLI's files (default: AWS_PROFILE)"},
    {.name = "anonymous",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(AwsConfig, anonymous),
     .help = "Use no credentials, as for public data"},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(AwsConfig, http), .group = http_options},
    {0},
};

/* Whether it can be one part of a host's name, and so cannot lead a request to another domain. */
static bool is_plain_name(const char *name)
{
    return *name && strlen(name) <= LONGEST_NAME && !name[strspn(name, NAME_CHARACTERS)];
}

static char *amazon_host(const char *service, const char *region)
{
    return g_strdup_printf("%s.%s.amazonaws.com%s", service, region,
                           g_str_has_prefix(region, "cn-") ? ".cn" : "");
}

static const char *configured_endpoint(const Aws *aws, const char *service)
{
    g_autofree char *capitals = g_ascii_strup(service, -1);
    g_autofree char *name = g_strconcat("AWS_ENDPOINT_URL_", capitals, NULL);
    return FIRST_GIVEN(variable(name), variable("AWS_ENDPOINT_URL"),
                       aws_setting(aws, aws->profile, "endpoint_url"));
}

char *aws_service_url(const Aws *aws, const char *service, WeirError **error)
{
    const char *endpoint = configured_endpoint(aws, service);
    if (endpoint)
        return url_endpoint(endpoint, error);
    g_autofree char *host = amazon_host(service, aws->home_region);
    return g_strconcat("https://", host, NULL);
}

/* A bucket goes in the host's name only where Amazon's certificate covers the result. */
static char *base_url(const Aws *aws, const char *region)
{
    if (aws->endpoint)
        return g_strjoin("/", aws->endpoint, aws->bucket, NULL);
    g_autofree char *host = amazon_host(aws->service, region);
    if (aws->bucket && is_plain_name(aws->bucket))
        return g_strconcat("https://", aws->bucket, ".", host, NULL);
    return g_strconcat("https://", host, aws->bucket ? "/" : NULL, aws->bucket, NULL);
}

static bool prepare(void *self, HttpMessage *message, WeirError **error)
{
    Aws *aws = self;
    const char *region = g_atomic_pointer_get(&aws->region);
    if (message->url->str[0] == '/') {
        g_autofree char *base = base_url(aws, region);
        g_string_prepend(message->url, base);
    }
    g_autoptr(Credential) credential =
        credential_cache_get(&aws->credentials, aws_find_credential, aws, error);
    return credential &&
           (!credential->secret || aws_sign(message, credential, aws->service, region, error));
}

static bool follow_bucket(Aws *aws, const HttpResponse *response, GHashTable *fields)
{
    const char *code = fields ? xml_field(fields, "Code") : NULL;
    const char *region = FIRST_GIVEN(fields ? xml_field(fields, "Region") : NULL,
                                     http_header(response, "x-amz-bucket-region"));
    bool misdirected = response->status == 301 || response->status == 307 ||
                       !g_strcmp0(code, "AuthorizationHeaderMalformed") ||
                       !g_strcmp0(code, "IllegalLocationConstraintException");
    if (!aws->bucket || !misdirected || !region || !is_plain_name(region))
        return false;
    weir_log(aws->context, "the bucket %s is in %s", aws->bucket, region);
    g_atomic_pointer_set(&aws->region, g_intern_string(region));
    return true;
}

static bool retry(void *self, const HttpResponse *response)
{
    Aws *aws = self;
    WeirText body = http_body(response);
    g_autoptr(XmlReply) xml = xml_reply_parse(body, NULL, NULL, NULL);
    if (follow_bucket(aws, response, xml ? xml->fields : NULL))
        return true;
    json_auto_t *json = xml ? NULL : json_loadb(body.data, body.size, 0, NULL);
    const char *code = xml ? xml_field(xml->fields, "Code") : json_text(json, "__type");
    if (!code)
        return false;
    if (strstr(code, "ExpiredToken"))
        return credential_cache_expire(&aws->credentials);
    return g_str_equal(code, "RequestTimeout") || strstr(code, "Throttl") ||
           strstr(code, "ThroughputExceeded") || strstr(code, "RequestLimitExceeded");
}

static char *identity(void *self)
{
    return credential_cache_origin(&((Aws *)self)->credentials);
}

static bool read_settings(Aws *aws, WeirError **error)
{
    const AwsConfig *config = &aws->config;
    aws->profiles = aws_profiles_load(error);
    if (!aws->profiles)
        return false;
    const char *named =
        FIRST_GIVEN(config->profile, variable("AWS_PROFILE"), variable("AWS_DEFAULT_PROFILE"));
    if (named && !g_str_equal(named, "default") && !g_hash_table_contains(aws->profiles, named))
        return weir_fail(error,
                         "the AWS profile %s is in neither the config nor the credentials "
                         "file of the AWS CLI",
                         named);
    aws->profile = FIRST_GIVEN(named, "default");
    aws->region = aws->home_region =
        FIRST_GIVEN(config->region, variable("AWS_REGION"), variable("AWS_DEFAULT_REGION"),
                    aws_setting(aws, aws->profile, "region"), "us-east-1");
    const char *endpoint = FIRST_GIVEN(config->endpoint, configured_endpoint(aws, aws->service));
    if (endpoint) {
        aws->endpoint = url_endpoint(endpoint, error);
        return aws->endpoint != NULL;
    }
    return is_plain_name(aws->region) ||
           weir_fail(error, "\"%s\" is not a region's name, such as us-east-1", aws->region);
}

Aws *aws_new(WeirContext *context, const AwsConfig *config, const char *service, WeirError **error)
{
    static const HttpService hooks = {prepare, retry, identity};
    g_autoptr(Aws) aws = g_new(Aws, 1);
    *aws = (Aws){.context = context, .config = *config, .service = service};
    if (!read_settings(aws, error))
        return NULL;
    HttpConfig http = config->http;
    http.ca_cert = FIRST_GIVEN(http.ca_cert, variable("AWS_CA_BUNDLE"),
                               aws_setting(aws, aws->profile, "ca_bundle"));
    aws->http = http_client_new(context, &http, &hooks, aws, error);
    return aws->http ? g_steal_pointer(&aws) : NULL;
}

void aws_free(Aws *aws)
{
    g_clear_pointer(&aws->http, http_client_free);
    g_clear_pointer(&aws->profiles, g_hash_table_unref);
    credential_cache_clear(&aws->credentials);
    g_free(aws->endpoint);
    g_free(aws->bucket);
    g_free(aws);
}

HttpClient *aws_client(const Aws *aws)
{
    return aws->http;
}

void aws_set_bucket(Aws *aws, const char *bucket)
{
    aws->bucket = g_uri_escape_string(bucket, NULL, false);
}
