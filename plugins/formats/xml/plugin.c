#include "formats.h"

/* A web page, as a server sends in place of a file, is not taken for data. */
static int probe(WeirText head)
{
    g_autofree char *start = g_strndup(head.data, MIN(head.size, 4096));
    const char *pattern = "\\A\\s*<(?!html|!doctype html)"
                          "(\\?xml|!--|!doctype|[a-z_\\x80-\\xFF][^\\s<>,;]*(\\s[^<>]*)?>(?![,;]))";
    return g_regex_match_simple(pattern, start, G_REGEX_RAW | G_REGEX_CASELESS, 0) ? 80 : 0;
}

static const WeirPlugin xml = {
    .size = sizeof(WeirPlugin),
    .name = "xml",
    .summary = "XML, with an element for each row",
    .suffixes = "xml|rss|atom",
    .media_types = "application/xml|text/xml|application/rss+xml|application/atom+xml",
    .probe = probe,
    .reader = &xml_rows_reader,
    .writer = &xml_rows_writer,
};

WEIR_MODULE(&xml)
