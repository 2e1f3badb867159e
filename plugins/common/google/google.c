/* Application default credentials: a named key file, gcloud's login, then the metadata server. */
#include "google.h"

#include "http/credential.h"
#include "http/url.h"
#include "jwt.h"

#define TOKEN_SERVICE "https://oauth2.googleapis.com/token"
#define METADATA_HOST "metadata.google.internal"

enum { ASSERTION_SECONDS = 3600 };

struct Google {
    WeirContext *context;
    GoogleConfig config;
    const GoogleApi *api;
    HttpClient *http;
    char *endpoint;
    char *path;      /* of the credentials file, or NULL */
    json_t *account; /* what it holds */
    CredentialCache credentials;
};

const WeirOption google_options[] = {
    {.name = "endpoint",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(GoogleConfig, endpoint),
     .help = "Address of a server other than Google's"},
    {.name = "google_credentials",
     .type = WEIR_OPTION_PATH,
     .offset = offsetof(GoogleConfig, credentials),
     .help = "Service account key file (default: GOOGLE_APPLICATION_CREDENTIALS)"},
    {.name = "anonymous",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(GoogleConfig, anonymous),
     .help = "Use no credentials, as for public data"},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(GoogleConfig, http), .group = http_options},
    {0},
};

static const char *token_url(const Google *google)
{
    return FIRST_GIVEN(json_text(google->account, "token_uri"), TOKEN_SERVICE);
}

static Credential *from_service_account(const Google *google, WeirError **error)
{
    const char *email = json_text(google->account, "client_email");
    const char *key = json_text(google->account, "private_key");
    json_int_t now = g_get_real_time() / G_USEC_PER_SEC;
    json_auto_t *claims =
        json_pack("{ss ss ss sI sI}", "iss", email, "scope", google->api->scope, "aud",
                  token_url(google), "iat", now, "exp", now + ASSERTION_SECONDS);
    g_autofree char *assertion = NULL;
    if (claims && key)
        assertion = jwt_sign(claims, key, json_text(google->account, "private_key_id"), error);
    else
        weir_fail(error, "it lacks client_email or private_key");
    if (!assertion) {
        g_prefix_error(error, "%s: ", google->path);
        return NULL;
    }
    weir_hide_secret(google->context, assertion);
    g_autofree char *origin = g_strdup_printf("the service account %s of %s", email, google->path);
    g_autofree char *form = url_form("grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer",
                                     "assertion", assertion, NULL);
    return credential_post_form(google->http, token_url(google), form, origin, error);
}

static Credential *from_login(const Google *google, WeirError **error)
{
    const char *secret = json_text(google->account, "client_secret");
    const char *refresh_token = json_text(google->account, "refresh_token");
    if (!secret || !refresh_token) {
        weir_fail(error, "%s lacks client_secret or refresh_token", google->path);
        return NULL;
    }
    weir_hide_secret(google->context, secret);
    weir_hide_secret(google->context, refresh_token);
    g_autofree char *origin = g_strdup_printf("the gcloud login in %s", google->path);
    g_autofree char *form = url_form("grant_type", "refresh_token", "client_id",
                                     json_text(google->account, "client_id"), "client_secret",
                                     secret, "refresh_token", refresh_token, NULL);
    return credential_post_form(google->http, token_url(google), form, origin, error);
}

static Credential *from_metadata_server(const Google *google)
{
    const char *host = variable("GCE_METADATA_HOST");
    bool emulated = variable(google->api->emulator_variable);
    if (variable_is_true("NO_GCE_CHECK") || (emulated && !host))
        return NULL;
    g_autofree char *url =
        g_strconcat("http://", FIRST_GIVEN(host, METADATA_HOST),
                    "/computeMetadata/v1/instance/service-accounts/default/token", NULL);
    return credential_ask_machine(google->http, url, "Metadata-Flavor: Google",
                                  "the service account of the metadata server");
}

static Credential *find_credential(void *data, WeirError **error)
{
    const Google *google = data;
    if (google->config.anonymous)
        return credential_anonymous(google->context, "no credentials, as --anonymous asks");
    if (google->account) {
        const char *type = FIRST_GIVEN(json_text(google->account, "type"), "none");
        if (g_str_equal(type, "service_account"))
            return from_service_account(google, error);
        if (g_str_equal(type, "authorized_user"))
            return from_login(google, error);
        weir_fail(error,
                  "%s holds credentials of the type %s, and weir reads service_account and "
                  "authorized_user; put a token in GOOGLE_OAUTH_ACCESS_TOKEN instead",
                  google->path, type);
        return NULL;
    }
    const char *token = variable("GOOGLE_OAUTH_ACCESS_TOKEN");
    Credential *found =
        token ? credential_new(google->context, "the token in GOOGLE_OAUTH_ACCESS_TOKEN", NULL,
                               NULL, token, 0)
              : from_metadata_server(google);
    return found ? found
                 : credential_anonymous(google->context,
                                        "no credentials, as none were found (set "
                                        "GOOGLE_APPLICATION_CREDENTIALS, or run gcloud auth "
                                        "application-default login)");
}

static char *find_account_file(const GoogleConfig *config)
{
    if (config->anonymous || (!config->credentials && variable("GOOGLE_OAUTH_ACCESS_TOKEN")))
        return NULL;
    const char *named =
        FIRST_GIVEN(config->credentials, variable("GOOGLE_APPLICATION_CREDENTIALS"));
    if (named)
        return g_strdup(named);
    g_autofree char *usual = g_build_filename(g_get_home_dir(), ".config", "gcloud", NULL);
    g_autofree char *path = g_build_filename(FIRST_GIVEN(variable("CLOUDSDK_CONFIG"), usual),
                                             "application_default_credentials.json", NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? g_steal_pointer(&path) : NULL;
}

static bool load_account(Google *google, WeirError **error)
{
    google->path = find_account_file(&google->config);
    if (!google->path)
        return true;
    if (google->path[0] == '{')
        return weir_fail(error, "GOOGLE_APPLICATION_CREDENTIALS must name the key's file, not "
                                "hold its content");
    g_autofree char *text = NULL;
    if (!g_file_get_contents(google->path, &text, NULL, error))
        return false;
    google->account = json_loads(text, 0, NULL);
    return json_is_object(google->account) ||
           weir_fail(error, "%s is not a Google credentials file in JSON", google->path);
}

static bool prepare(void *self, HttpMessage *message, WeirError **error)
{
    Google *google = self;
    if (message->url->str[0] == '/')
        g_string_prepend(message->url, google->endpoint);
    if (!url_same_server(google->endpoint, message->url->str))
        return true;
    g_autoptr(Credential) credential =
        credential_cache_get(&google->credentials, find_credential, google, error);
    if (!credential)
        return false;
    credential_add_bearer(credential, message);
    const char *project = json_text(google->account, "quota_project_id");
    if (project)
        http_add_header(message, "X-Goog-User-Project", project);
    return true;
}

static char *identity(void *self)
{
    return credential_cache_origin(&((Google *)self)->credentials);
}

Google *google_new(WeirContext *context, const GoogleConfig *config, const GoogleApi *api,
                   WeirError **error)
{
    static const HttpService hooks = {prepare, .identity = identity, .follows_redirects = true};
    g_autoptr(Google) google = g_new(Google, 1);
    *google = (Google){.context = context, .config = *config, .api = api};
    const char *emulator = variable(api->emulator_variable);
    g_autofree char *stand_in =
        emulator ? g_strconcat(strstr(emulator, "://") ? "" : "http://", emulator, NULL) : NULL;
    google->endpoint = url_endpoint(FIRST_GIVEN(config->endpoint, stand_in, api->endpoint), error);
    if (!google->endpoint || !load_account(google, error))
        return NULL;
    google->http = http_client_new(context, &config->http, &hooks, google, error);
    return google->http ? g_steal_pointer(&google) : NULL;
}

void google_free(Google *google)
{
    g_clear_pointer(&google->http, http_client_free);
    credential_cache_clear(&google->credentials);
    json_decref(google->account);
    g_free(google->endpoint);
    g_free(google->path);
    g_free(google);
}

HttpClient *google_client(const Google *google)
{
    return google->http;
}
