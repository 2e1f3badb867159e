/* A source or sink as it was named: a URL and options, and the plugins that they call for. */
#pragma once

#include "plugin/registry.h"
#include "run/run.h"

typedef enum { ON_CHANGED_ERROR, ON_CHANGED_RELOAD } OnChanged;

/* The options that the core takes from a source. */
typedef struct {
    const char *format, *compression, *member;
    TextOptions text;
    const char *const *null;
    const char *date_format, *decimal_separator, *timezone;
    const char *const *column, *const *names;
    bool infer;
    bool flatten_nested, keep_nested_parents;
    int64_t max_nested_depth;
    int64_t limit;
    bool incremental;
    int on_changed;
    int64_t min_age;
    const char *cursor;
    const char *lookback;
} ReadOptions;

typedef enum { EXISTING_ERROR, EXISTING_APPEND, EXISTING_REPLACE_PARTITIONS } Existing;

/* The options that the core takes from a sink. */
typedef struct {
    const char *format, *compression;
    const char *const *partition_by;
    int64_t max_file_size;
    int existing;
    const char *query;
    bool confirm, production, confirm_writes, read_only;
} WriteOptions;

extern const WeirOption read_options[], write_options[];

typedef struct {
    Party party;
    char *url; /* without the parameters that are options; a local path starts at the folder */
    Settings *settings;
    const Manifest *plugin;
    Role role;              /* of `plugin`: storage, or else source or sink */
    const Manifest *format; /* from the options or the name; NULL if only the content can tell */
    const Manifest *codec;  /* likewise */
    const char *folder;
    ReadOptions *read;   /* for a source */
    WriteOptions *write; /* for a sink */
} Endpoint;

/* Checks the name and value of every option. Touches no data. The folder must outlive it. */
Endpoint *endpoint_new(Party party, const char *url, const Settings *settings, const char *folder,
                       GError **error);
void endpoint_free(Endpoint *endpoint);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Endpoint, endpoint_free)

/* The config of one of its plugins, and that plugin. */
void *endpoint_config(const Endpoint *endpoint, const Manifest *manifest, Role role,
                      const WeirPlugin **plugin, GError **error);

bool endpoint_takes(const Endpoint *endpoint, const char *key);
/* Whether the URL names a database or queue rather than bytes. */
bool url_carries_rows(Party party, const char *url);
/* Whether an endpoint with this URL and these settings could take the option. */
bool endpoint_would_take(Party party, const char *url, const Settings *settings, const char *key);
bool endpoint_option_is_secret(const char *key);
/* The name that a query knows a source by, unless it is given another. */
char *endpoint_table_name(const char *url, const Settings *settings);

/* What a file's name says. */
typedef struct {
    char *stem;
    const Manifest *codec, *archive, *format;
} NameParts;

void name_parts_read(NameParts *parts, const char *url, Role format_role);
void name_parts_clear(NameParts *parts);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameParts, name_parts_clear)
