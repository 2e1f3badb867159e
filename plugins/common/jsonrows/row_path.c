#include "row_path.h"

const WeirOption row_path_options[] = {
    {.name = "row_path",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(RowPathConfig, row_path),
     .help =
         "Where each document holds the rows, as /data/items or data.items (* matches any key)"},
    {0},
};

static char **pointer_steps(const char *pointer)
{
    char **steps = g_strsplit(pointer + 1, "/", -1);
    for (char **step = steps; *step; step++) {
        GString *key = g_string_new(*step);
        g_string_replace(key, "~1", "/", 0);
        g_string_replace(key, "~0", "~", 0);
        g_free(*step);
        *step = g_string_free(key, false);
    }
    return steps;
}

/* Also as jq and JSONPath spell it: .data.items[] and $.pages[0].items[*] */
static char **dotted_steps(const char *path)
{
    bool has_root = path[0] == '$' && strchr(".[", path[1]);
    g_autoptr(GString) text = g_string_new(path + has_root);
    g_string_replace(text, "[]", ".*", 0);
    g_auto(GStrv) parts = g_strsplit_set(text->str, ".[]", -1);
    g_autoptr(GStrvBuilder) steps = g_strv_builder_new();
    for (char **part = parts; *part; part++)
        if (**part)
            g_strv_builder_add(steps, *part);
    return g_strv_builder_end(steps);
}

char **row_path_steps(const char *path)
{
    return path[0] == '/' ? pointer_steps(path) : dotted_steps(path);
}
