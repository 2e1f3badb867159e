#include "account.h"

#include "http/url.h"

#include <time.h>

#define API_VERSION "2021-08-06"
/* What Microsoft publishes for its emulator. */
#define DEVELOPMENT_STORAGE                                                                        \
    "AccountName=devstoreaccount1;BlobEndpoint=http://127.0.0.1:10000/devstoreaccount1;"           \
    "AccountKey=Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6IFsuFq2UVErCz4I6tq/K1SZFPTOtr/"        \
    "KBHBeksoGMGw=="

/* Points into `parts`; NULL if the connection string has no such setting. */
static const char *setting(char **parts, const char *name)
{
    size_t length = strlen(name);
    for (char **part = parts; *part; part++)
        if (!g_ascii_strncasecmp(g_strstrip(*part), name, length) && (*part)[length] == '=')
            return (*part)[length + 1] ? *part + length + 1 : NULL;
    return NULL;
}

static void keep_signature(Account *account, const char *token)
{
    account->signature = url_tidy(token + (*token == '?'));
    weir_hide_secret(account->context, account->signature);
    url_hide_secrets(account->context, account->signature);
}

static void choose_secret(Account *account, char **parts)
{
    const char *key = setting(parts, "AccountKey");
    const char *signature = setting(parts, "SharedAccessSignature");
    account->origin = "the credentials in AZURE_STORAGE_CONNECTION_STRING";
    if (!key && !signature) {
        key = variable("AZURE_STORAGE_KEY");
        signature = variable("AZURE_STORAGE_SAS_TOKEN");
        account->origin = key ? "the account key in AZURE_STORAGE_KEY"
                              : "the shared access signature in AZURE_STORAGE_SAS_TOKEN";
    }
    if (key) {
        weir_hide_secret(account->context, key);
        account->key = g_strdup(key);
    } else if (signature) {
        keep_signature(account, signature);
    }
}

static bool choose_endpoint(Account *account, const AzureConfig *config, char **parts,
                            WeirError **error)
{
    const char *name = account->name;
    const char *endpoint = FIRST_GIVEN(config->endpoint, setting(parts, "BlobEndpoint"),
                                       variable("AZURE_STORAGE_SERVICE_ENDPOINT"));
    if (!name && (!endpoint || account->key))
        return weir_fail(error, "no Azure storage account is named; set AZURE_STORAGE_ACCOUNT or "
                                "AZURE_STORAGE_CONNECTION_STRING, or use --azure-account");
    if (name && name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-")])
        return weir_fail(error, "the name of an Azure storage account has only lower-case letters "
                                "and digits");
    g_autofree char *usual =
        endpoint
            ? NULL
            : g_strdup_printf("%s://%s.blob.%s",
                              FIRST_GIVEN(setting(parts, "DefaultEndpointsProtocol"), "https"),
                              name,
                              FIRST_GIVEN(setting(parts, "EndpointSuffix"), "core.windows.net"));
    account->endpoint = url_endpoint(FIRST_GIVEN(endpoint, usual), error);
    return account->endpoint != NULL;
}

static void add_date(HttpMessage *message)
{
    /* By hand, since strftime() would name days and months in the user's language. */
    const char *days = "SunMonTueWedThuFriSat", *months = "JanFebMarAprMayJunJulAugSepOctNovDec";
    struct tm now;
    gmtime_r(&(time_t){time(NULL)}, &now);
    g_ptr_array_add(message->headers,
                    g_strdup_printf("x-ms-date: %.3s, %02d %.3s %d %02d:%02d:%02d GMT",
                                    &days[3L * now.tm_wday], now.tm_mday, &months[3L * now.tm_mon],
                                    now.tm_year + 1900, now.tm_hour, now.tm_min, now.tm_sec));
}

static bool prepare(void *self, HttpMessage *message, WeirError **error)
{
    Account *account = self;
    g_string_prepend(message->url, account->endpoint);
    add_date(message);
    http_add_header(message, "x-ms-version", API_VERSION);
    if (account->key) {
        shared_key_sign(account, message);
    } else if (account->signature) {
        g_string_append_c(message->url, strchr(message->url->str, '?') ? '&' : '?');
        g_string_append(message->url, account->signature);
    } else {
        g_autoptr(Credential) token =
            credential_cache_get(&account->tokens, identity_find_token, account, error);
        if (!token)
            return false;
        credential_add_bearer(token, message);
    }
    return true;
}

static char *identity(void *self)
{
    Account *account = self;
    return account->key || account->signature ? g_strdup(account->origin)
                                              : credential_cache_origin(&account->tokens);
}

bool account_init(Account *account, WeirContext *context, const AzureConfig *config,
                  WeirError **error)
{
    static const HttpService hooks = {prepare, .identity = identity};
    account->context = context;
    account->anonymous = config->anonymous;
    g_auto(GStrv) given =
        g_strsplit(FIRST_GIVEN(variable("AZURE_STORAGE_CONNECTION_STRING"), ""), ";", -1);
    g_auto(GStrv) emulator = g_strsplit(DEVELOPMENT_STORAGE, ";", -1);
    char **parts = setting(given, "UseDevelopmentStorage") ? emulator : given;
    const char *usual =
        FIRST_GIVEN(setting(parts, "AccountName"), variable("AZURE_STORAGE_ACCOUNT"));
    account->name = g_strdup(FIRST_GIVEN(config->account, usual));
    /* The environment's secrets and endpoint are those of the account that it names. */
    bool is_other = usual && !g_str_equal(usual, account->name);
    if (!config->anonymous && !is_other)
        choose_secret(account, parts);
    if (!choose_endpoint(account, config, is_other ? (char *[]){NULL} : parts, error))
        return false;
    account->http = http_client_new(context, &config->http, &hooks, account, error);
    return account->http != NULL;
}

void account_clear(Account *account)
{
    g_clear_pointer(&account->http, http_client_free);
    credential_cache_clear(&account->tokens);
    g_free(account->name);
    g_free(account->endpoint);
    g_free(account->key);
    g_free(account->signature);
}
