/* Finding the next page of an API's answer: in the Link header, or in the JSON itself. */
#include "http/download.h"
#include "http/url.h"
#include "site.h"

#include <weir/autoptr.h>

static char *follow(const Site *site, const HttpResponse *response, const char *reference,
                    WeirError **error)
{
    char *url = url_follow(response->url, reference, error);
    if (url)
        url_hide_secrets(site->context, url);
    return url;
}

bool paging_find_link(void *data, const HttpResponse *response, char **url, WeirError **error)
{
    const char *links = http_header(response, "link");
    if (!links)
        return true;
    /* <URL>, any parameters, then rel=next or rel="... next ...". */
    g_autoptr(GRegex) pattern =
        g_regex_new("<([^>]*)>(?:[^<\"]|\"[^\"]*\")*?;\\s*rel\\s*=\\s*"
                    "(?:next(?![^\\s;,])|\"(?:[^\"]*\\s)?next(?:\\s[^\"]*)?\")",
                    G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(pattern, links, 0, &match))
        return true;
    g_autofree char *reference = g_match_info_fetch(match, 1);
    *url = follow(data, response, reference, error);
    return *url != NULL;
}

/* Moves to an object's member or a list's item. An index of -1 is the last item. */
static bool step_into(WeirText *json, const char *name)
{
    if (weir_json_kind(*json) != WEIR_CELL_NESTED)
        return false;
    bool is_list = json->data[0] == '[', found = false;
    int64_t wanted = 0;
    if (is_list && !g_ascii_string_to_signed(name, 10, -1, G_MAXINT64, &wanted, NULL))
        return false;
    g_auto(WeirBuffer) scratch = {0};
    WeirText rest = *json, key, value;
    for (int64_t index = 0; weir_json_next(&rest, is_list ? NULL : &key, &value); index++) {
        WeirText text = is_list ? (WeirText){0} : weir_json_string(key, &scratch);
        if (is_list ? index == wanted || wanted < 0
                    : text.size == strlen(name) && !memcmp(text.data, name, text.size)) {
            *json = value;
            found = true;
        }
    }
    return found;
}

/* The path is a JSON pointer, /a/b, or else names joined by dots. */
static bool descend(WeirText *json, const char *path)
{
    bool is_pointer = *path == '/';
    g_auto(GStrv) steps = g_strsplit(path + is_pointer, is_pointer ? "/" : ".", -1);
    for (char **step = steps; *step; step++) {
        g_autoptr(GString) name = g_string_new(*step);
        g_string_replace(name, "~1", "/", 0);
        g_string_replace(name, "~0", "~", 0);
        if (!step_into(json, name->str))
            return false;
    }
    return true;
}

/* Sets `text` to the URL or cursor in the page, unless the page is the last. */
static bool find_in_page(const Site *site, const HttpResponse *response, bool is_first, char **text,
                         WeirError **error)
{
    const char *option = site->config->next_path ? "--next-path" : "--cursor-path";
    const char *path =
        site->config->next_path ? site->config->next_path : site->config->cursor_path;
    g_auto(WeirBuffer) compact = {0};
    if (!weir_json_append_compact(&compact, http_body(response)))
        return weir_fail(error, "%s needs pages of JSON, and this one is not", option);
    WeirText value = {compact.data, compact.size};
    if (!descend(&value, path)) {
        if (is_first)
            weir_warn(site->context, "the first page has nothing at %s %s, so it was the only one",
                      option, path);
        return true;
    }
    g_auto(WeirBuffer) scratch = {0};
    WeirCellKind kind = weir_json_kind(value);
    if (kind == WEIR_CELL_NULL || value.data[0] == 'f')
        return true;
    if (kind == WEIR_CELL_STRING)
        value = weir_json_string(value, &scratch);
    else if (kind != WEIR_CELL_NUMBER || site->config->next_path)
        return weir_fail(error, "what the page has at %s %s is no %s", option, path,
                         site->config->next_path ? "URL; for a cursor, use --cursor-path"
                                                 : "cursor");
    *text = value.size ? g_strndup(value.data, value.size) : NULL;
    return true;
}

static char *with_cursor(const Site *site, const char *cursor)
{
    const char *name = site->config->cursor_param;
    g_autofree char *escaped = g_uri_escape_string(name, NULL, false);
    size_t path = strcspn(site->home, "?");
    GString *url = g_string_new_len(site->home, (gssize)path);
    g_auto(GStrv) pairs = g_strsplit(site->home + path + (site->home[path] == '?'), "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        g_autofree char *key = g_strndup(*pair, strcspn(*pair, "="));
        if (!g_str_equal(key, name) && !g_str_equal(key, escaped))
            g_string_append_printf(url, "%c%s", url->len == path ? '?' : '&', *pair);
    }
    url_add_parameter(url, name, cursor);
    return g_string_free(url, false);
}

static bool read_page(void *self, int64_t offset, void *data, size_t size,
                      G_GNUC_UNUSED WeirError **error)
{
    memcpy(data, ((WeirBuffer *)self)->data + offset, size);
    return true;
}

static void close_page(void *self)
{
    weir_buffer_clear(self);
    g_free(self);
}

WeirInput *paging_open(const Site *site, const char *url, WeirError **error)
{
    static const WeirInputClass class_ = {sizeof class_, .read_at = read_page, .close = close_page};
    g_autoptr(HttpResponse) response = http_call(site->http, &(HttpRequest){.url = url}, error);
    g_autofree char *found = NULL;
    if (!response || !find_in_page(site, response, g_str_equal(url, site->home), &found, error))
        return NULL;
    g_autofree char *next = NULL;
    if (found)
        next = site->config->next_path ? follow(site, response, found, error)
                                       : with_cursor(site, found);
    if (found && !next)
        return NULL;
    WeirBuffer *page = g_memdup2(&response->body, sizeof response->body);
    response->body = (WeirBuffer){0};
    WeirInputInfo info = {
        .size = (int64_t)page->size, .media_type = "application/json", .next_url = next};
    return weir_input_new(&class_, page, &info);
}
