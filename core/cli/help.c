#include "cli/commands.h"

#include "table/endpoint.h"
#include <stdio.h>
#include <string.h>

enum { FLAG_WIDTH = 30 };

static void print_row(const char *flag, const char *help)
{
    if (strlen(flag) >= FLAG_WIDTH)
        printf("  %s\n  %*s%s\n", flag, FLAG_WIDTH, "", help);
    else
        printf("  %-*s%s\n", FLAG_WIDTH, flag, help);
}

void help_walk_flags(const Flag *flags, HelpRow print)
{
    for (const Flag *flag = flags; flag && flag->names; flag++) {
        g_auto(GStrv) names = g_strsplit(flag->names, "|", -1);
        g_autoptr(GString) text = g_string_new(NULL);
        for (char **name = names; *name; name++)
            if (strlen(*name) == 1)
                g_string_append_printf(text, "-%s, ", *name);
        g_string_append_printf(text, "--%s %s", g_strdelimit(names[0], "_", '-'),
                               flag->value ? flag->value : "");
        if (flag->help)
            print(text->str, flag->help);
    }
}

char *help_of_option(const WeirOption *option)
{
    GString *help = g_string_new(option->help);
    if (option->fallback)
        g_string_append_printf(help, " (default: %s)", option->fallback);
    if (option->flags & WEIR_OPTION_REQUIRED)
        g_string_append(help, " (required)");
    if (option->aliases)
        g_string_append_printf(help, " (also: %s)", option->aliases);
    return g_string_free(help, FALSE);
}

static void print_option(const WeirOption *option, size_t offset G_GNUC_UNUSED, void *print)
{
    g_autofree char *name = g_strdelimit(g_strdup(option->name), "_", '-');
    bool valued = option_takes_value(option),
         on = !valued && g_strcmp0(option->fallback, "true") == 0;
    g_autofree char *type = g_ascii_strup(option_type_name(option), -1);
    g_autofree char *flag =
        g_strdup_printf("--%s%s %s", on || option->type == WEIR_OPTION_SWITCH ? "[no-]" : "", name,
                        !valued           ? ""
                        : option->choices ? option->choices
                                          : type);
    g_autofree char *help = help_of_option(option);
    (*(HelpRow *)print)(flag, help);
}

void help_walk_options(const WeirOption *table, HelpRow print)
{
    options_walk(table, print_option, &print);
}

void help_print_options(const char *title, const WeirOption *table)
{
    if (table && table->type != WEIR_OPTION_END)
        printf("\n%s:\n", title);
    help_walk_options(table, print_row);
}

void help_print_command(const Command *command)
{
    printf("%s\n\nUsage:\n%s\n", command->summary, command->usage);
    if (command->flags)
        printf("\nFlags:\n");
    help_walk_flags(command->flags, print_row);
    help_walk_flags(command->moves_data ? data_flags : NULL, print_row);
    if (command->moves_data || command->reads_data)
        help_print_options(
            "Reading (for the source before the flag, or for all when it comes first)",
            read_options);
    if (command->moves_data) {
        help_print_options("Writing", write_options);
        help_print_options("Running", run_options);
    }
    if (command->moves_data || command->reads_data)
        printf("\nEach format, store and database has options of its own, such as --delimiter, "
               "--sheet and --tls:\n"
               "`weir plugins NAME` lists them.\n");
    printf("\nExamples:\n%s\n", command->examples);
}

void help_print_overview(const char *prefix)
{
    printf("weir moves and queries data in files, object stores and databases.\n\nUsage: weir "
           "COMMAND [FLAGS]\n\n");
    for (const Command *const *commands = all_commands; *commands; commands++)
        if (g_str_has_prefix((*commands)->name, prefix))
            printf("  %-11s%s\n", (*commands)->name, (*commands)->summary);
    printf(
        "\nExamples:\n"
        "  weir run -f orders.csv -e orders.parquet\n"
        "  weir run -f orders.csv -q \"SELECT region, sum(amount) FROM orders GROUP BY region\"\n"
        "  weir import sqlite:///shop.db --table orders --file orders.csv --create\n"
        "  weir run nightly.yaml\n\n"
        "`weir COMMAND --help` has a command's flags, and `weir --version` the version.\n"
        "Exit codes: " EXIT_CODES "\n");
}
