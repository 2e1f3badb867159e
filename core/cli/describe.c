#include "cli/describe.h"

#include <string.h>

static const struct {
    const char *name;
    void (*print)(void);
} documents[] = {
    {"schema", describe_schema}, {"reference", describe_reference},
    {"man", describe_man_page},  {"plugins-man", describe_plugins_man_page},
    {"bash", describe_bash},     {"zsh", describe_zsh},
};

static int compare_plugins(const void *a, const void *b)
{
    const WeirPlugin *left = *(WeirPlugin *const *)a, *right = *(WeirPlugin *const *)b;
    int order = strcmp(left->name, right->name);
    return order ? order : (left->engine != NULL) - (right->engine != NULL);
}

GPtrArray *describe_plugins(void)
{
    GPtrArray *plugins = g_ptr_array_new();
    for (size_t i = 0; i < registry_plugins()->len; i++) {
        const WeirPlugin *plugin = manifest_load(registry_plugins()->pdata[i], NULL);
        if (plugin)
            g_ptr_array_add(plugins, (void *)plugin);
    }
    g_ptr_array_sort(plugins, compare_plugins);
    return plugins;
}

static int run(const Settings *arguments)
{
    g_autoptr(GPtrArray) words = arguments_words(arguments);
    for (size_t i = 0; words->len == 1 && i < G_N_ELEMENTS(documents); i++) {
        if (g_str_equal(documents[i].name, words->pdata[0])) {
            documents[i].print();
            return 0;
        }
    }
    return command_misused("describe takes schema, reference, man, plugins-man, bash or zsh");
}

const Command describe_command = {
    .name = "describe",
    .summary =
        "Print the pipeline JSON Schema, the option reference, a man page or shell completion",
    .usage = "  weir describe schema|reference|man|plugins-man|bash|zsh",
    .examples = "  weir describe schema > pipeline.schema.json\n  weir describe bash > "
                "~/.local/share/bash-completion/completions/weir",
    .run = run,
};
