#include "run/url.h"

#include "plugin/settings.h"
#include <string.h>

#define SCHEME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+-."

char *url_scheme(const char *url)
{
    size_t length = strspn(url, SCHEME_CHARACTERS);
    bool has_one = g_ascii_isalpha(*url) && g_str_has_prefix(url + length, "://");
    return has_one ? g_ascii_strdown(url, (gssize)length) : NULL;
}

static bool is_web_address(const char *url)
{
    g_autofree char *scheme = url_scheme(url);
    return scheme && g_str_has_prefix(scheme, "http");
}

char *url_file_name(const char *url)
{
    g_autofree char *path = g_strndup(url, is_web_address(url) ? strcspn(url, "?#") : strlen(url));
    return g_path_get_basename(path);
}

bool name_suggests_secret(const char *name)
{
    static const char *const parts[] = {"password",   "passwd",        "token",   "secret",
                                        "signature",  "api_key",       "api-key", "apikey",
                                        "credential", "authorization", "cookie"};
    g_autofree char *lower = g_ascii_strdown(name, -1);
    if (g_str_has_suffix(lower, "_env") || g_str_has_suffix(lower, "_file"))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (strstr(lower, parts[i]))
            return true;
    return word_list_has("pwd|sig|pass", lower);
}

/* People paste passwords with a bare slash or at sign, so the user's part ends at the last at sign
 * unless what follows the colon can only be a port. */
static WeirText find_password(const char *authority)
{
    const char *colon = authority + strcspn(authority, ":/?[");
    if (*colon != ':' || g_str_has_prefix(colon, "://"))
        return (WeirText){0};
    const char *start = colon + 1;
    const char *at = memrchr(start, '@', strcspn(start, "/?"));
    char after_digits = start[strspn(start, G_CSET_DIGITS)];
    bool is_port = g_ascii_isdigit(*start) && strchr("/?,", after_digits);
    if (!at && !is_port && !memchr(authority, '@', (size_t)(colon - authority)))
        at = strrchr(start, '@');
    return at ? (WeirText){start, (size_t)(at - start)} : (WeirText){0};
}

/* Web services take a token in the place of a user's name. */
static WeirText find_token(const char *authority)
{
    size_t length = strcspn(authority, ":/?#@");
    return (WeirText){authority, authority[length] == '@' ? length : 0};
}

/* What is visited lies in `place`, which need not end in a NUL. */
static void walk_one_url(WeirText place, UrlSecretVisitor visit, void *data)
{
    g_autofree char *url = g_strndup(place.data, place.size);
    const char *rest = strstr(url, "://") + strlen("://");
    WeirText password = find_password(rest);
    if (!password.size && is_web_address(url))
        password = find_token(rest);
    if (password.size) {
        visit((WeirText){place.data + (password.data - url), password.size}, "password", data);
        rest = password.data + password.size;
    }
    for (rest += strcspn(rest, "?;"); *rest; rest += strcspn(rest, "&;")) {
        rest++;
        g_autofree char *name = g_strndup(rest, strcspn(rest, "=&;"));
        const char *equals = rest + strlen(name);
        size_t size = *equals == '=' ? strcspn(equals + 1, "&;") : 0;
        if (size &&
            (name_suggests_secret(name) || (is_web_address(url) && g_str_equal(name, "key"))))
            visit((WeirText){place.data + (equals + 1 - url), size}, name, data);
    }
}

void url_walk_secrets(const char *text, UrlSecretVisitor visit, void *data)
{
    for (const char *rest = text, *mark; (mark = strstr(rest, "://"));) {
        const char *start = mark;
        while (start > rest && strchr(SCHEME_CHARACTERS, start[-1]))
            start--;
        rest = mark + strcspn(mark, start == text ? "" : " \t\n'\"`");
        walk_one_url((WeirText){start, (size_t)(rest - start)}, visit, data);
    }
}

typedef struct {
    GString *out;
    const char *copied;
    const char *mask;
} Masking;

static void mask_secret(WeirText secret, const char *name G_GNUC_UNUSED, void *data)
{
    Masking *masking = data;
    g_string_append_len(masking->out, masking->copied, secret.data - masking->copied);
    g_string_append(masking->out, masking->mask);
    masking->copied = secret.data + secret.size;
}

char *url_mask(const char *url, const char *mask)
{
    Masking masking = {g_string_new(NULL), url, mask};
    url_walk_secrets(url, mask_secret, &masking);
    return g_string_free(g_string_append(masking.out, masking.copied), FALSE);
}

char *url_without_credentials(const char *url)
{
    char *bare = url_mask(url, "");
    char *authority = strstr(bare, "://");
    char *at = authority ? memrchr(authority + 3, '@', strcspn(authority + 3, "/?")) : NULL;
    if (at)
        memmove(authority + 3, at + 1, strlen(at));
    return bare;
}
