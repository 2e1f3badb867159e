/* The command line. A command has a few flags of its own; any option of the core or of a plugin is
 * a flag too. GOptionContext cannot serve, for the order of flags matters and plugins add theirs.
 */
#pragma once

#include "plugin/settings.h"

typedef struct {
    const char *names; /* "file|f": the first is its key, and single letters are short flags */
    const char *value; /* what it takes, for the help; NULL for a switch */
    const char *help;
} Flag;

typedef struct Command {
    const char *name;
    const char *summary;
    const char *usage;
    const Flag *flags; /* ends in zeros */
    bool moves_data;   /* takes the common flags, and every option */
    bool reads_data;   /* takes the reading options */
    const char *examples;
    /* `arguments` has the flags in order; words that are no flags have the key "". */
    int (*run)(const Settings *arguments);
} Command;

enum { EXIT_FAILED = 2 };

extern const Flag data_flags[];

/* Goes on after a wrong flag, so that `arguments` still has --report. */
bool arguments_parse(const Command *command, char **words, Settings *arguments, GError **error);
/* Every flag that the command takes, with underscores. */
GPtrArray *arguments_known_names(const Command *command);
bool arguments_switch(const Settings *arguments, const char *key);
/* The words that are no flags. The strings belong to the arguments. */
GPtrArray *arguments_words(const Settings *arguments);
/* Says the error, frees it, and returns EXIT_FAILED. */
int command_fail(GError *error);
int command_misused(const char *format, ...) G_GNUC_PRINTF(1, 2);
