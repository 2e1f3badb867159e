#include "formats.h"

/* Much text is valid YAML, so this asks for a marker, or for keys on the first two lines. */
static int probe(WeirText head)
{
    g_autofree char *start = g_strndup(head.data, MIN(head.size, 4096));
    const char *pattern = "\\A(\\s*#.*\\n)*\\s*(%YAML |---(\\s|$)|"
                          "- +(?&key)|(?<key>[\\w\"'][^\\s:,;|]*( [^\\s:,;|]+){0,3}:(?=\\s))"
                          ".*\\n(\\s*#.*\\n)*\\s*(- |(?&key)|\\z))";
    return g_regex_match_simple(pattern, start, G_REGEX_RAW | G_REGEX_NEWLINE_LF, 0) ? 70 : 0;
}

static const WeirPlugin yaml = {
    .size = sizeof(WeirPlugin),
    .name = "yaml",
    .aliases = "yml",
    .summary = "YAML documents; written as one list of mappings",
    .suffixes = "yaml|yml",
    .media_types = "application/yaml|application/x-yaml|text/yaml|text/x-yaml",
    .probe = probe,
    .reader = &yaml_rows_reader,
    .writer = &yaml_rows_writer,
};

WEIR_MODULE(&yaml)
