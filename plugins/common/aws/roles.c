/* Temporary credentials: from STS, a container's agent, or the instance metadata service. */
#include "account.h"
#include "http/url.h"
#include "http/xml.h"

#define CONTAINER_AGENT "http://169.254.170.2"
#define INSTANCE_METADATA "http://169.254.169.254"

typedef struct {
    const Aws *aws;
    const Credential *source;
} Signer;

static bool sign_as_source(void *self, HttpMessage *message, WeirError **error)
{
    const Signer *signer = self;
    return aws_sign(message, signer->source, "sts", signer->aws->home_region, error);
}

static XmlReply *ask_sts(const Aws *aws, const AwsRole *role, WeirError **error)
{
    if (role->source && !role->source->secret) {
        weir_fail(error, "no credentials were found to assume it with");
        return NULL;
    }
    g_autofree char *token =
        role->token_file ? credential_read_file(aws->context, role->token_file, error) : NULL;
    if (role->token_file && !token)
        return NULL;
    g_autofree char *endpoint = aws_service_url(aws, "sts", error);
    Signer signer = {aws, role->source};
    HttpService service = {token ? NULL : sign_as_source};
    g_autoptr(HttpClient) client =
        endpoint ? http_client_new(aws->context, &aws->config.http, &service, &signer, error)
                 : NULL;
    if (!client)
        return NULL;
    g_autofree char *url = g_strconcat(endpoint, "/", NULL);
    g_autofree char *form = url_form(
        "Action", token ? "AssumeRoleWithWebIdentity" : "AssumeRole", "Version", "2011-06-15",
        "RoleArn", role->arn, "RoleSessionName", FIRST_GIVEN(role->session_name, "weir"),
        "ExternalId", role->external_id, "WebIdentityToken", token, NULL);
    HttpRequest request = {"POST", url, {URL_FORM_HEADER}, http_text_body(form)};
    const char *root = token ? "AssumeRoleWithWebIdentityResponse" : "AssumeRoleResponse";
    return http_call_xml(client, &request, root, NULL, error);
}

Credential *aws_assume_role(const Aws *aws, const AwsRole *role, WeirError **error)
{
    g_autofree char *origin =
        g_strdup_printf("the role %s, assumed with %s", role->arn,
                        role->source ? role->source->origin : "a web identity token");
    g_autoptr(XmlReply) reply = ask_sts(aws, role, error);
    if (!reply) {
        g_prefix_error(error, "cannot get credentials for %s: ", origin);
        return NULL;
    }
    GHashTable *fields = reply->fields;
    return aws_credential(aws, origin, xml_field(fields, "AccessKeyId"),
                          xml_field(fields, "SecretAccessKey"), xml_field(fields, "SessionToken"),
                          xml_field(fields, "Expiration"), error);
}

static Credential *fetch_role(const Aws *aws, const char *origin, const char *url,
                              const char *header, WeirError **error)
{
    HttpRequest request = {.url = url, .headers = {header}, .flags = HTTP_BARE | HTTP_NEARBY};
    json_auto_t *reply = http_call_json(aws->http, &request, error);
    if (!reply) {
        g_prefix_error(error, "cannot get credentials for %s: ", origin);
        return NULL;
    }
    return aws_credential(aws, origin, json_text(reply, "AccessKeyId"),
                          json_text(reply, "SecretAccessKey"), json_text(reply, "Token"),
                          json_text(reply, "Expiration"), error);
}

bool aws_in_container(void)
{
    return variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") ||
           variable("AWS_CONTAINER_CREDENTIALS_FULL_URI");
}

Credential *aws_container_role(const Aws *aws, WeirError **error)
{
    const char *path = variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
    g_autofree char *url = path ? g_strconcat(CONTAINER_AGENT, *path == '/' ? "" : "/", path, NULL)
                                : g_strdup(variable("AWS_CONTAINER_CREDENTIALS_FULL_URI"));
    const char *file = variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
    g_autofree char *token = file ? credential_read_file(aws->context, file, error)
                                  : g_strdup(variable("AWS_CONTAINER_AUTHORIZATION_TOKEN"));
    if (file && !token)
        return NULL;
    if (token)
        weir_hide_secret(aws->context, token);
    g_autofree char *header = token ? g_strconcat("Authorization: ", token, NULL) : NULL;
    return fetch_role(aws, "the container's role", url, header, error);
}

/* The first line of the answer, or NULL. `reached` tells a refusal from an absent service. */
static char *ask_instance(const Aws *aws, const char *method, const char *url, const char *header,
                          bool *reached)
{
    HttpRequest request = {method, url, {header}, .flags = HTTP_BARE | HTTP_NEARBY};
    g_autoptr(HttpResponse) response = http_send(aws->http, &request, NULL);
    *reached = response != NULL;
    if (!response || !http_succeeded(response) || !response->body.size)
        return NULL;
    const char *text = weir_buffer_string(&response->body);
    return g_strndup(text, strcspn(text, "\r\n"));
}

Credential *aws_instance_role(const Aws *aws, WeirError **error)
{
    const char *none = "no credentials, as none were found (set AWS_ACCESS_KEY_ID and "
                       "AWS_SECRET_ACCESS_KEY, or AWS_PROFILE)";
    if (variable_is_true("AWS_EC2_METADATA_DISABLED"))
        return credential_anonymous(aws->context, none);
    g_autofree char *endpoint =
        url_endpoint(FIRST_GIVEN(variable("AWS_EC2_METADATA_SERVICE_ENDPOINT"),
                                 aws_setting(aws, aws->profile, "ec2_metadata_service_endpoint"),
                                 INSTANCE_METADATA),
                     error);
    if (!endpoint)
        return NULL;

    /* A service that answers but gives no token is of the first version, which needs none. */
    bool reached;
    g_autofree char *token_url = g_strconcat(endpoint, "/latest/api/token", NULL);
    g_autofree char *token =
        ask_instance(aws, "PUT", token_url, "X-aws-ec2-metadata-token-ttl-seconds: 300", &reached);
    g_autofree char *header = token ? g_strconcat("X-aws-ec2-metadata-token: ", token, NULL) : NULL;
    g_autofree char *roles =
        g_strconcat(endpoint, "/latest/meta-data/iam/security-credentials/", NULL);
    g_autofree char *role = reached ? ask_instance(aws, "GET", roles, header, &reached) : NULL;
    if (!role)
        return credential_anonymous(aws->context, none);
    g_autofree char *name = g_uri_escape_string(role, "+=,@", false);
    g_autofree char *url = g_strconcat(roles, name, NULL);
    g_autofree char *origin = g_strconcat("the instance's role ", name, NULL);
    return fetch_role(aws, origin, url, header, error);
}
