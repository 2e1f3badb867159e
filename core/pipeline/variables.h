/* ${NAME} in values, and :name in SQL. */
#pragma once

#include "plugin/settings.h"

typedef struct {
    const Settings *given; /* --var and -p */
    Settings *own;         /* the file's vars, and the built-in ones */
    const char *folder;
    Settings *parameters; /* gets each variable that expanded SQL names; may be NULL */
    bool without_environment;
    bool timeless; /* the built-in variables have the same values in every run */
} Variables;

/* What the text is, so that a value put into it stays a value. */
typedef enum { PLAIN_TEXT, SQL_TEXT, SHELL_TEXT } TextKind;

/* Unique to this process, and sorts by time. */
const char *run_id(void);
/* Adds today, now and run_id to `own`. */
bool variables_add_built_in(Variables *variables, const char *timezone, GError **error);
bool variable_is_built_in(const char *name);
/* Values are not expanded again. $${ stands for ${. */
char *variables_expand(const Variables *variables, const char *text, TextKind kind, GError **error);
void variables_note_parameters(const Variables *variables, const char *sql);
TextKind text_kind_of_option(const char *key);

/* The text with each `mark` replaced by the value, as `kind` needs it there. */
char *text_substitute(const char *text, const char *mark, const char *value, TextKind kind,
                      GError **error);
