/* A plugin declares its options once. From the table the core checks what users give, fills the
 * plugin's own struct, accepts each name as a flag, a YAML key and a URL parameter, and prints
 * the help. */
#ifndef WEIR_OPTIONS_H
#define WEIR_OPTIONS_H

#include <weir/base.h>

/* The comments give the type of the struct member. Strings belong to the core, and outlive the
 * plugin instance. A member with no value and no fallback is zero. */
typedef enum {
    WEIR_OPTION_END,
    WEIR_OPTION_TEXT,     /* const char * */
    WEIR_OPTION_PATH,     /* const char *: a local path, made to start at the pipeline's folder */
    WEIR_OPTION_BOOL,     /* bool: --name or --no-name */
    WEIR_OPTION_SWITCH,   /* WeirSwitch: a bool that tells "not given" apart */
    WEIR_OPTION_INTEGER,  /* int64_t */
    WEIR_OPTION_SIZE,     /* int64_t bytes, from 512, 64KB or 1.5GiB */
    WEIR_OPTION_DURATION, /* int64_t microseconds, from 30 (seconds), 500ms, 10m, 2h or 7d */
    WEIR_OPTION_CHOICE,   /* int: a position in `choices` */
    WEIR_OPTION_LIST,     /* const char *const *, ending in NULL: a repeated flag, a YAML list, or
                             a YAML map as "key=value" items */
    WEIR_OPTION_NAMES,    /* the same, but one flag or string may hold several, with commas */
    WEIR_OPTION_GROUP,    /* the options of `group`, for a struct at `offset`; has no name */
} WeirOptionType;

typedef enum { WEIR_UNSET, WEIR_OFF, WEIR_ON } WeirSwitch;

enum { WEIR_OPTION_REQUIRED = 1 << 0, WEIR_OPTION_SECRET = 1 << 1 };

/* A table ends with an entry of zeros. */
typedef struct WeirOption {
    const char *name; /* lower case, with underscores */
    WeirOptionType type;
    uint32_t flags;
    size_t offset;
    const char *fallback; /* the default, as a user would write it */
    const char *choices;  /* "append|upsert|replace" */
    const char *aliases;  /* other names, in the same form */
    const char *help;
    const struct WeirOption *group;
} WeirOption;

#endif
