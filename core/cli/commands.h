#pragma once

#include "cli/arguments.h"
#include "pipeline/spec.h"
#include <weir/options.h>

extern const Command run_command, import_command, db_query_command, db_load_command,
    db_dump_command, inspect_command, check_command, state_command, plugins_command;

void help_print_overview(const Command *const *commands, const char *prefix);
void help_print_command(const Command *command);
/* As `weir plugins NAME` shows them. */
void help_print_options(const char *title, const WeirOption *table);

/* The pipeline file that is a command's one word, with its --var values. */
GPtrArray *pipeline_from_arguments(const Settings *arguments, const char *path, GError **error);
