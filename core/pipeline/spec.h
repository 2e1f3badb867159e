/* A pipeline as it was written, in a file or as a command, with its variables expanded. */
#pragma once

#include "plugin/settings.h"

typedef struct {
    char *name;
    char *url; /* or a profile's name; for an item of `tables`, NULL */
    Settings *settings;
    int line;
    GPtrArray *tables; /* of EndpointSpec: names or globs, each with its overrides; or NULL */
    bool url_varies;   /* it holds the date, the time or the run's id */
    bool asks_first;   /* the command wants a confirmation, whatever the profile says */
} EndpointSpec;

typedef enum { CHECK_MIN_ROWS, CHECK_MAX_ROWS, CHECK_NOT_NULL, CHECK_UNIQUE, CHECK_SQL } CheckKind;

typedef struct {
    CheckKind kind;
    char *name;
    int64_t rows;
    char **columns;
    char *sql;
    bool publish;
} CheckSpec;

typedef struct Spec {
    char *name;
    char *path;                 /* of the file; NULL for a command */
    char *folder;               /* where relative paths start; NULL for the working folder */
    GPtrArray *sources, *sinks; /* of EndpointSpec */
    char *query;
    Settings *parameters;    /* the variables that its SQL names */
    Settings *settings;      /* for RunOptions */
    Settings *path_settings; /* reading options for the paths that the query names */
    GPtrArray *checks;       /* of CheckSpec */
    char **failure_command;
    char *failure_url;
    GError *mistake;       /* the first in the file; the rest is read, so that it can be reported */
    struct Spec *timeless; /* for a file: the same, with the built-in variables always alike */
} Spec;

Spec *spec_new(const char *name);
void spec_free(Spec *spec);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Spec, spec_free)

GPtrArray *endpoint_specs_new(void);
EndpointSpec *endpoint_specs_add(GPtrArray *list, const char *name, const char *url);
CheckSpec *spec_add_check(Spec *spec, CheckKind kind, const char *name);
