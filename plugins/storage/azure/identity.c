/* Microsoft Entra tokens: of a service principal, the az CLI's login, or a managed identity. */
#include "account.h"
#include "http/url.h"

#define RESOURCE "https://storage.azure.com/"
#define AUTHORITY "https://login.microsoftonline.com"
#define INSTANCE_METADATA "http://169.254.169.254"

/* For an older az, which gives the end of its token's life only in local time. It renews a token
 * that has less than five minutes left. */
enum { CLI_TOKEN_SECONDS = 300 };

static Credential *from_service_principal(const Account *account, WeirError **error)
{
    const char *client = variable("AZURE_CLIENT_ID"), *secret = variable("AZURE_CLIENT_SECRET");
    g_autofree char *assertion =
        secret
            ? NULL
            : credential_read_file(account->context, variable("AZURE_FEDERATED_TOKEN_FILE"), error);
    if (!secret && !assertion)
        return NULL;
    if (secret)
        weir_hide_secret(account->context, secret);
    g_autofree char *authority =
        url_endpoint(FIRST_GIVEN(variable("AZURE_AUTHORITY_HOST"), AUTHORITY), error);
    if (!authority)
        return NULL;
    g_autofree char *url =
        g_strconcat(authority, "/", variable("AZURE_TENANT_ID"), "/oauth2/v2.0/token", NULL);
    g_autofree char *form = url_form(
        "grant_type", "client_credentials", "scope", RESOURCE ".default", "client_id", client,
        "client_secret", secret, "client_assertion", assertion, "client_assertion_type",
        assertion ? "urn:ietf:params:oauth:client-assertion-type:jwt-bearer" : NULL, NULL);
    return credential_post_form(account->http, url, form,
                                "the service principal in AZURE_CLIENT_ID", error);
}

static Credential *from_cli(const Account *account)
{
    const char *const command[] = {
        "az", "account", "get-access-token", "--resource", RESOURCE, "--output", "json", NULL};
    g_autoptr(GError) failure = NULL;
    json_auto_t *reply = credential_run(command, &failure);
    const char *token = json_text(reply, "accessToken");
    if (!token) {
        weir_log(account->context, "no az login: %s", failure ? failure->message : "no token");
        return NULL;
    }
    int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    int64_t end = json_integer_value(json_object_get(reply, "expires_on"));
    if (end <= now || end > G_MAXINT64 / G_USEC_PER_SEC)
        end = now + CLI_TOKEN_SECONDS;
    return credential_new(account->context, "the login of the az CLI", NULL, NULL, token,
                          end * G_USEC_PER_SEC);
}

/* App Service, Functions and Container Apps name their own endpoint; machines have a fixed one. */
static Credential *from_managed_identity(const Account *account)
{
    if (variable_is_true("WEIR_AZURE_METADATA_DISABLED"))
        return NULL;
    const char *endpoint = variable("IDENTITY_ENDPOINT"), *secret = variable("IDENTITY_HEADER");
    bool hosted = endpoint && secret;
    if (hosted)
        weir_hide_secret(account->context, secret);
    g_autofree char *machine = g_build_path(
        "/", FIRST_GIVEN(variable("AZURE_POD_IDENTITY_AUTHORITY_HOST"), INSTANCE_METADATA),
        "metadata/identity/oauth2/token", NULL);
    g_autoptr(GString) url = g_string_new(hosted ? endpoint : machine);
    url_add_parameter(url, "api-version", hosted ? "2019-08-01" : "2018-02-01");
    url_add_parameter(url, "resource", RESOURCE);
    url_add_parameter(url, "client_id", variable("AZURE_CLIENT_ID"));
    g_autofree char *header =
        hosted ? g_strconcat("X-IDENTITY-HEADER: ", secret, NULL) : g_strdup("Metadata: true");
    return credential_ask_machine(account->http, url->str, header, "the managed identity");
}

Credential *identity_find_token(void *data, WeirError **error)
{
    const Account *account = data;
    if (account->anonymous)
        return credential_anonymous(account->context, "no credentials, as --anonymous asks");
    if (variable("AZURE_TENANT_ID") && variable("AZURE_CLIENT_ID") &&
        (variable("AZURE_CLIENT_SECRET") || variable("AZURE_FEDERATED_TOKEN_FILE")))
        return from_service_principal(account, error);
    Credential *found = from_cli(account);
    if (!found)
        found = from_managed_identity(account);
    return found ? found
                 : credential_anonymous(account->context,
                                        "no credentials, as none were found (set AZURE_STORAGE_KEY "
                                        "or AZURE_STORAGE_SAS_TOKEN, or run az login)");
}
