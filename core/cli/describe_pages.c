/* The option reference in Markdown, and the man pages. */
#include "cli/describe.h"

#include "table/endpoint.h"
#include <stdio.h>

static char *escaped(const char *text, const char *special, const char *replacement)
{
    GString *out = g_string_new(text ? text : "");
    g_string_replace(out, special, replacement, 0);
    return g_string_free(out, FALSE);
}

static void print_table_row(const WeirOption *option, size_t offset G_GNUC_UNUSED,
                            void *data G_GNUC_UNUSED)
{
    g_autofree char *text = help_of_option(option);
    g_autofree char *help = escaped(text, "|", ", ");
    g_autofree char *type = escaped(option_type_name(option), "|", ", ");
    printf("| `%s` | %s | %s |\n", option->name, type, help);
}

/* A table that several plugins include is printed once. */
static void print_table(const char *title, const WeirOption *table, GHashTable *printed)
{
    if (!table || table->type == WEIR_OPTION_END)
        return;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    options_list_names(table, names);
    g_ptr_array_add(names, NULL);
    g_autofree char *key = g_strjoinv(" ", (char **)names->pdata);
    const char *earlier = names->len > 4 ? g_hash_table_lookup(printed, key) : NULL;
    if (earlier) {
        printf("\n%s: as for %s.\n", title, earlier);
        return;
    }
    g_hash_table_insert(printed, g_steal_pointer(&key),
                        g_strdup_printf("%c%s", g_ascii_tolower(*title), title + 1));
    printf("\n%s:\n\n| Option | Value | Meaning |\n|---|---|---|\n", title);
    options_walk(table, print_table_row, NULL);
}

void describe_reference(void)
{
    g_autoptr(GHashTable) printed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    printf("# Options\n\n`weir describe reference` writes this page from the option tables. Each "
           "name is a YAML key, a\n"
           "flag (with dashes) and, for a database, a URL parameter.\n\n## The core\n");
    print_table("Every source", read_options, printed);
    print_table("Every sink", write_options, printed);
    print_table("The run", run_options, printed);
    g_autoptr(GPtrArray) plugins = describe_plugins();
    for (size_t i = 0; i < plugins->len; i++) {
        const WeirPlugin *plugin = plugins->pdata[i];
        g_autofree char *schemes = escaped(plugin->schemes, "|", "://`, `");
        g_autofree char *suffixes = escaped(plugin->suffixes, "|", "`, `.");
        printf("\n## %s%s\n\n%s.", plugin->name, plugin->engine ? " (engine)" : "",
               plugin->summary);
        if (plugin->schemes)
            printf(" URLs: `%s://`.", schemes);
        if (plugin->suffixes)
            printf(" Suffixes: `.%s`.", suffixes);
        putchar('\n');
        for (Role role = 0; role < ROLE_COUNT; role++) {
            g_autofree char *title = g_strdup_printf("The %s %s", plugin->name, role_names[role]);
            print_table(title, plugin_options(plugin, role, NULL), printed);
        }
    }
}

static void print_roff(const char *text)
{
    g_autofree char *slashes = escaped(text, "\\", "\\e");
    g_autofree char *dashes = escaped(slashes, "-", "\\-");
    g_autofree char *lines = escaped(dashes, "\n", "\n\\&");
    printf("\\&%s\n", lines);
}

static void print_man_entry(const char *flag, const char *help)
{
    printf(".TP\n.B\n");
    print_roff(flag);
    print_roff(help);
}

static void print_man_options(const char *title, const WeirOption *table)
{
    if (table && table->type != WEIR_OPTION_END)
        printf(".SS \"%s\"\n", title);
    help_walk_options(table, print_man_entry);
}

static void print_verbatim(const char *text)
{
    printf(".PP\n.nf\n");
    print_roff(text);
    printf(".fi\n");
}

void describe_man_page(void)
{
    printf(".TH WEIR 1 \"\" \"weir " WEIR_VERSION
           "\"\n.SH NAME\nweir \\- move and query data in files, object stores and "
           "databases\n.SH SYNOPSIS\n.B weir\nCOMMAND [FLAGS]\n.SH COMMANDS\n");
    for (const Command *const *command = all_commands; *command; command++) {
        printf(".SS \"weir %s\"\n", (*command)->name);
        print_roff((*command)->summary);
        print_verbatim((*command)->usage);
        help_walk_flags((*command)->flags, print_man_entry);
        print_verbatim((*command)->examples);
    }
    printf(".SH OPTIONS\nThese are for run, import and db.\n");
    help_walk_flags(data_flags, print_man_entry);
    print_man_options("Reading", read_options);
    print_man_options("Writing", write_options);
    print_man_options("Running", run_options);
    printf(".SH \"EXIT STATUS\"\n" EXIT_CODES "\n.SH ENVIRONMENT\n");
    print_man_entry("WEIR_CONNECTIONS",
                    "The file of profiles (default: ~/.config/weir/connections.yaml)");
    print_man_entry("WEIR_PLUGIN_PATH", "Folders of plugins, with colons between");
    print_man_entry("TMPDIR", "Where pipes are spooled and queries spill");
    printf(".SH \"SEE ALSO\"\n.BR weir\\-plugins (7)\n");
}

void describe_plugins_man_page(void)
{
    printf(".TH WEIR\\-PLUGINS 7 \"\" \"weir " WEIR_VERSION
           "\"\n.SH NAME\nweir\\-plugins \\- the formats, stores and "
           "databases of weir, and their options\n");
    g_autoptr(GPtrArray) plugins = describe_plugins();
    for (size_t i = 0; i < plugins->len; i++) {
        const WeirPlugin *plugin = plugins->pdata[i];
        printf(".SH \"%s\"\n", plugin->name);
        print_roff(plugin->summary);
        for (Role role = 0; role < ROLE_COUNT; role++)
            print_man_options(role_names[role], plugin_options(plugin, role, NULL));
    }
    printf(".SH \"SEE ALSO\"\n.BR weir (1)\n");
}
