/* Turns a data command's flags into a pipeline, and runs or prints it. */
#pragma once

#include "cli/arguments.h"
#include "pipeline/execute.h"

/* Reads these keys, whatever a command calls them: file and collection (a source and its name),
 * export and type (a sink and its format), query, query_file and param, in and out. Any other key
 * is an option, and goes to the sources or sinks that take it. */
Spec *spec_from_arguments(const Settings *arguments, GError **error);

/* The arguments of the `run` command that copies the source to the sink. */
Settings *arguments_for_load(const Settings *given, const char *source, const char *database);
/* Reads the flags that say how to run. `overrides` gets the RunOptions among them. */
Request request_from_arguments(const Settings *arguments, Settings *overrides);
/* Takes over the spec, or else the error. Returns the exit code. */
int command_finish(const Settings *arguments, Spec *spec, GError *error);
/* Wrong usage of a data command, which is reported like any other failure. */
int command_refuse(const Settings *arguments, const char *message);
/* Fails unless the text is a database's URL or a profile's name. */
bool check_database(const char *url, bool writes, GError **error);
