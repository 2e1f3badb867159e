#pragma once

#include "cli/arguments.h"
#include "pipeline/spec.h"
#include <weir/options.h>

extern const Command run_command, import_command, db_query_command, db_load_command,
    db_dump_command, inspect_command, check_command, state_command, plugins_command,
    describe_command;
extern const Command *const all_commands[]; /* ends in NULL */

#define EXIT_CODES "0 done, 1 rows were skipped, 2 failed, 75 locked, 130 or 143 interrupted."

typedef void (*HelpRow)(const char *flag, const char *help);

void help_walk_flags(const Flag *flags, HelpRow print);
void help_walk_options(const WeirOption *table, HelpRow print);
char *help_of_option(const WeirOption *option);
/* Of the commands whose names start so. */
void help_print_overview(const char *prefix);
void help_print_command(const Command *command);
/* As `weir plugins NAME` shows them. */
void help_print_options(const char *title, const WeirOption *table);

/* The pipeline file that is a command's one word, with its --var values. */
GPtrArray *pipeline_from_arguments(const Settings *arguments, const char *path, GError **error);
