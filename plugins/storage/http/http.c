/* http:// and https:// URLs. */
#include "http/download.h"
#include "http/url.h"
#include "site.h"

#include <weir/plugin.h>

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_."

static const WeirOption options[] = {
    {.name = "headers",
     .type = WEIR_OPTION_LIST,
     .flags = WEIR_OPTION_SECRET,
     .offset = offsetof(Config, headers),
     .help = "Request header, as \"Name: value\" or Name=value; sent only to the URL's own server"},
    {.name = "bearer_token",
     .type = WEIR_OPTION_TEXT,
     .flags = WEIR_OPTION_SECRET,
     .offset = offsetof(Config, bearer_token),
     .help = "Token to send as \"Authorization: Bearer\""},
    {.name = "follow_links",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(Config, follow_links),
     .fallback = "true",
     .help = "Read the further pages that a Link header names as rel=\"next\""},
    {.name = "next_path",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, next_path),
     .help = "Where a JSON page holds the next page's URL, such as /links/next"},
    {.name = "cursor_path",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, cursor_path),
     .help = "Where a JSON page holds the cursor for the next page, such as /meta/next_cursor"},
    {.name = "cursor_param",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, cursor_param),
     .fallback = "cursor",
     .help = "The query parameter in which that cursor is sent"},
    {.name = "content_type",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, content_type),
     .fallback = "application/octet-stream",
     .help = "Content-Type of what a sink posts"},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(Config, http), .group = http_options},
    {0},
};

char *site_address(const char *url, WeirError **error)
{
    g_autofree char *tidy = url_tidy(url);
    g_autofree char *origin = url_origin(tidy);
    if (!origin) {
        weir_fail(error, "this is not a valid http or https URL");
        return NULL;
    }
    const char *target = url_target(tidy);
    return g_strdup_printf("%s%s%.*s", origin, *target == '/' ? "" : "/", (int)strcspn(target, "#"),
                           target);
}

static bool prepare(void *self, HttpMessage *message, G_GNUC_UNUSED WeirError **error)
{
    const Site *site = self;
    if (url_same_server(site->home, message->url->str))
        for (guint i = 0; i < site->headers->len; i++)
            g_ptr_array_add(message->headers, g_strdup(site->headers->pdata[i]));
    return true;
}

static char *identity(void *self)
{
    const Site *site = self;
    return site->identity ? g_strdup_printf("%s, for the URL's own server only", site->identity)
                          : g_strdup("no credentials but what the URL holds (see --bearer-token "
                                     "and --headers)");
}

static void add_header(Site *site, const char *name, const char *value, const char *origin)
{
    /* A server that quotes a token back leaves out the word before it, such as "Bearer". */
    const char *space = strrchr(value, ' ');
    url_hide_if_secret(site->context, name, space ? space + 1 : value);
    g_ptr_array_add(site->headers, g_strconcat(name, ": ", value, NULL));
    site->identity = origin;
}

static bool collect_headers(Site *site, const char *url, WeirError **error)
{
    const Config *config = site->config;
    for (const char *const *header = config->headers; header && *header; header++) {
        g_autofree char *name = g_strndup(*header, strspn(*header, NAME_CHARACTERS));
        const char *rest = *header + strlen(name);
        if (!*name || (*rest != ':' && *rest != '='))
            return weir_fail(error, "--headers takes \"Name: value\" or Name=value");
        g_autofree char *value = g_strstrip(g_strdup(rest + 1));
        add_header(site, name, value, "the headers of --headers");
    }
    g_autofree char *tidy = url_tidy(url);
    g_autoptr(GUri) uri = url_parse(tidy);
    g_autofree char *login = g_uri_unescape_string(g_uri_get_userinfo(uri), NULL);
    if (config->bearer_token) {
        g_autofree char *value = g_strstrip(g_strconcat("Bearer ", config->bearer_token, NULL));
        add_header(site, "Authorization", value, "the token of --bearer-token");
    } else if (login) {
        g_autofree char *pair = g_strconcat(login, strchr(login, ':') ? "" : ":", NULL);
        g_autofree char *encoded = g_base64_encode((guchar *)pair, strlen(pair));
        g_autofree char *value = g_strconcat("Basic ", encoded, NULL);
        add_header(site, "Authorization", value, "the user and password in the URL");
    }
    return true;
}

static void close_site(void *self)
{
    Site *site = self;
    g_clear_pointer(&site->http, http_client_free);
    g_ptr_array_unref(site->headers);
    g_free(site->home);
    g_free(site);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, close_site)

static void *open_site(WeirContext *context, const void *config, const char *url, WeirError **error)
{
    static const HttpService hooks = {prepare, .identity = identity, .follows_redirects = true};
    url_hide_secrets(context, url);
    g_autoptr(Site) site = g_new(Site, 1);
    *site = (Site){context, config, .headers = g_ptr_array_new_with_free_func(g_free)};
    if (site->config->next_path && site->config->cursor_path) {
        weir_fail(error, "give either --next-path or --cursor-path, not both");
        return NULL;
    }
    site->home = site_address(url, error);
    if (!site->home || !collect_headers(site, url, error))
        return NULL;
    site->http = http_client_new(context, &site->config->http, &hooks, site, error);
    return site->http ? g_steal_pointer(&site) : NULL;
}

static WeirInput *open_input(void *self, const WeirEntry *entry, WeirError **error)
{
    Site *site = self;
    g_autofree char *url = site_address(entry->url, error);
    if (!url)
        return NULL;
    if (site->config->next_path || site->config->cursor_path)
        return paging_open(site, url, error);
    DownloadStyle style = {.starts_small = entry->random_access,
                           .find_next = site->config->follow_links ? paging_find_link : NULL,
                           .data = site};
    return download_open(site->http, url, NULL, &style, error);
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .options = options,
    .config_size = sizeof(Config),
    .open = open_site,
    .open_input = open_input,
    .open_output = webhook_open,
    .close = close_site,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "http",
    .summary = "Files and paged JSON APIs on web servers; as a sink, one POST",
    .schemes = "http|https",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
