#include "table/detect.h"

#include "io/encoding.h"
#include "io/input.h"
#include <string.h>

enum { MAGIC_SIZE = 512, PROBED_SIZE = 8 << 10, MOST_LAYERS = 3 };

static bool magic_matches(const Manifest *manifest, WeirText head)
{
    for (const char *magic = manifest->magic; magic && *magic;) {
        size_t digits = strcspn(magic, "|"), same = 0;
        while (same < MIN(digits / 2, head.size) &&
               (g_ascii_xdigit_value(magic[same * 2]) << 4 |
                g_ascii_xdigit_value(magic[same * 2 + 1])) == (uint8_t)head.data[same])
            same++;
        if (same == digits / 2)
            return true;
        magic += digits + (magic[digits] != '\0');
    }
    return false;
}

/* Some marks are letters, and a table may well start with a column ORCID. */
static bool looks_binary(WeirText head)
{
    for (size_t i = 0; i < MIN(head.size, MAGIC_SIZE); i++)
        if ((uint8_t)head.data[i] < ' ' && !g_ascii_isspace(head.data[i]))
            return true;
    return false;
}

static bool opens_files(const Manifest *manifest)
{
    return manifest->roles[ROLE_READER].present || manifest->roles[ROLE_ARCHIVE].present;
}

static const Manifest *named_format(const Endpoint *endpoint, const NameParts *name)
{
    return name->archive ? name->archive : endpoint->read->format ? endpoint->format : name->format;
}

const Manifest *detect_ranged_format(const Endpoint *endpoint, const char *url)
{
    g_auto(NameParts) name = {0};
    name_parts_read(&name, url, ROLE_READER);
    const Manifest *format = named_format(endpoint, &name);
    bool ranged = format && (format->flags & WEIR_FORMAT_RANDOM_ACCESS || name.archive);
    return ranged && !name.codec && !endpoint->read->compression ? format : NULL;
}

static const Manifest *find_codec(const Manifest *named, WeirText head)
{
    const GPtrArray *all = registry_plugins();
    for (size_t i = 0; looks_binary(head) && i < all->len; i++) {
        const Manifest *manifest = all->pdata[i];
        if (manifest->roles[ROLE_CODEC].present && magic_matches(manifest, head))
            return manifest;
    }
    /* Text under a compressed name was unpacked on its way, as browsers do. */
    return named && (!named->magic || head.size < 8 || looks_binary(head)) ? named : NULL;
}

static bool decompress(WeirContext *context, const Endpoint *endpoint, const Manifest *named,
                       WeirInput **input, GError **error)
{
    if (g_strcmp0(endpoint->read->compression, "none") == 0)
        return true;
    named = endpoint->read->compression ? endpoint->codec : named;
    for (int layer = 0; layer < MOST_LAYERS; layer++, named = NULL) {
        WeirText head;
        if (!weir_input_peek(*input, MAGIC_SIZE, &head, error))
            return false;
        const Manifest *codec = find_codec(named, head);
        if (!codec)
            break;
        if (!head.size)
            return weir_fail(error, "the file is empty, which a %s file never is", codec->name);
        const WeirPlugin *plugin = manifest_load(codec, error);
        if (!plugin || !(*input = input_decompress(*input, plugin->codec, error)))
            return false;
        weir_detected(context, "compression", codec->name);
    }
    return true;
}

static const Manifest *best_probe(const GPtrArray *candidates, WeirText head)
{
    const char *wide = encoding_of_wide_text(head);
    size_t size = 0, used;
    g_autofree char *narrow =
        wide ? g_convert(head.data, (gssize)head.size & ~3, UTF8_NAME, wide, &used, &size, NULL)
             : NULL;
    g_auto(WeirBuffer) text = {0};
    weir_buffer_append(&text, narrow ? narrow : head.data, narrow ? size : head.size);
    size_t mark = g_str_has_prefix(weir_buffer_string(&text), UTF8_MARK) ? strlen(UTF8_MARK) : 0;

    const Manifest *best = NULL;
    int best_score = 0;
    for (size_t i = 0; i < candidates->len; i++) {
        const Manifest *manifest = candidates->pdata[i];
        const WeirPlugin *plugin = manifest->probes ? manifest_load(manifest, NULL) : NULL;
        int score = plugin ? plugin->probe((WeirText){text.data + mark, text.size - mark}) : 0;
        if (score > best_score) {
            best = manifest;
            best_score = score;
        }
    }
    return best;
}

static const Manifest *choose_format(const Endpoint *endpoint, const NameParts *name,
                                     WeirInput *input, GError **error)
{
    const Manifest *named = named_format(endpoint, name);
    WeirText head;
    if (!weir_input_peek(input, named ? MAGIC_SIZE : PROBED_SIZE, &head, error))
        return NULL;
    g_autoptr(GPtrArray) marked = g_ptr_array_new();
    g_autoptr(GPtrArray) unmarked = g_ptr_array_new();
    const GPtrArray *all = registry_plugins();
    bool binary = looks_binary(head);
    for (size_t i = 0; i < all->len; i++) {
        const Manifest *manifest = all->pdata[i];
        bool allowed =
            !endpoint->read->format || manifest == named || manifest->roles[ROLE_ARCHIVE].present;
        if (opens_files(manifest) && allowed && binary && magic_matches(manifest, head))
            g_ptr_array_add(marked, (void *)manifest);
        else if (opens_files(manifest) && (!manifest->magic || magic_matches(manifest, head)))
            g_ptr_array_add(unmarked, (void *)manifest);
    }
    if (named && (!marked->len || g_ptr_array_find(marked, named, NULL)))
        return named;
    if (marked->len > 1 && !weir_input_peek(input, PROBED_SIZE, &head, error))
        return NULL;
    const Manifest *found = marked->len > 1 ? best_probe(marked, head) : NULL;
    if (marked->len)
        return found ? found : marked->pdata[0];
    found = registry_by_media_type(ROLE_READER, input->info.media_type);
    if (!found && !(found = best_probe(unmarked, head)))
        weir_fail(error, "neither the name nor the content tells the format; give --format");
    return found;
}

const Manifest *detect_format(WeirContext *context, const Endpoint *endpoint, const char *url,
                              WeirInput **input, GError **error)
{
    g_auto(NameParts) name = {0};
    name_parts_read(&name, url, ROLE_READER);
    return decompress(context, endpoint, name.codec, input, error)
               ? choose_format(endpoint, &name, *input, error)
               : NULL;
}
