#include "formats.h"

/* Much text is valid YAML, so every line that is not indented must be a key, an item, a marker or a
 * comment, and some line must have a key. */
static int probe(WeirText head)
{
    enum { PROBED_SIZE = 4096 };
    g_autofree char *start = g_strndup(head.data, MIN(head.size, PROBED_SIZE));
    char *last_break = strrchr(start, '\n');
    if (head.size >= PROBED_SIZE && last_break)
        *last_break = '\0';
    const GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_NEWLINE_LF;
    const char *key = "^ *(- +\\{?)?[\\w\"'][^:,;|\\t\\n]*:(\\s|$)";
    const char *other_line = "^(?![\\s#%]|-(\\s|$)|---|\\.\\.\\.|[^,;|\\t\\n]*:(\\s|$)).";
    bool is_yaml = g_regex_match_simple(key, start, flags, 0) &&
                   !g_regex_match_simple(other_line, start, flags, 0);
    return is_yaml ? 65 : 0;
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
