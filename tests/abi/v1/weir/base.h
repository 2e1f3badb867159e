/* Errors and byte buffers, which every other part of the API uses. */
#ifndef WEIR_BASE_H
#define WEIR_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define WEIR_API extern "C" __attribute__((visibility("default")))
#else
#define WEIR_API extern __attribute__((visibility("default")))
#endif
#define WEIR_PRINTF(text, first) __attribute__((format(printf, text, first)))

/* Every buffer, column and chunk that weir allocates has this many spare bytes after its end, so
 * that a kernel may load or store whole vectors there. Running out of memory ends the process. */
#define WEIR_PADDING 64

/* A call that can fail takes `WeirError **error` last, and sets it exactly when it returns false,
 * NULL or WEIR_FAILED. Passing NULL ignores the error. A plugin that uses GLib may treat the type
 * as GError; errors of other domains count as WEIR_ERROR_FATAL. */
typedef struct _GError WeirError; /* NOLINT(bugprone-reserved-identifier) */

typedef enum {
    WEIR_ERROR_FATAL,
    WEIR_ERROR_TRANSIENT,      /* the same run may succeed later: a lost connection, a deadlock */
    WEIR_ERROR_BAD_ROW,        /* a bad row that the error policy does not let pass */
    WEIR_ERROR_NOT_FOUND,      /* no such file, object or table */
    WEIR_ERROR_SCHEMA_CHANGED, /* pass it up unchanged: the core settles the types and restarts */
    WEIR_ERROR_CANCELLED,
    WEIR_ERROR_CLOSED, /* whoever read the output has stopped, as `| head` does */
} WeirErrorKind;

/* These three return false, so that `return weir_fail(...)` works. The core puts the name of the
 * source or sink before a message: say what was found, where, and which option would help. */
WEIR_API bool weir_fail(WeirError **error, const char *format, ...) WEIR_PRINTF(2, 3);
WEIR_API bool weir_fail_as(WeirError **error, WeirErrorKind kind, const char *format, ...)
    WEIR_PRINTF(3, 4);
/* Appends ": " and the text of errno. ENOENT becomes NOT_FOUND, and EPIPE becomes CLOSED. */
WEIR_API bool weir_fail_errno(WeirError **error, const char *format, ...) WEIR_PRINTF(2, 3);

WEIR_API WeirErrorKind weir_error_kind(const WeirError *error);
WEIR_API const char *weir_error_message(const WeirError *error);
WEIR_API void weir_error_free(WeirError *error);

/* The candidate that `name` is most likely a misspelling of, or NULL if none is close. */
WEIR_API const char *weir_nearest_name(const char *name, const char *const *candidates,
                                       size_t count);

/* Bytes that belong to someone else. Not NUL-terminated. */
typedef struct {
    const char *data;
    size_t size;
} WeirText;

/* Growable bytes. All zeros is an empty buffer. */
typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} WeirBuffer;

/* Makes room for `extra` more bytes and returns where they go; the caller then adds to `size`. */
WEIR_API char *weir_buffer_reserve(WeirBuffer *buffer, size_t extra);
WEIR_API void weir_buffer_append(WeirBuffer *buffer, const void *data, size_t size);
WEIR_API void weir_buffer_append_string(WeirBuffer *buffer, const char *string);
WEIR_API void weir_buffer_printf(WeirBuffer *buffer, const char *format, ...) WEIR_PRINTF(2, 3);
/* The contents with a NUL after them, valid until the buffer next changes. */
WEIR_API const char *weir_buffer_string(WeirBuffer *buffer);
/* Frees the bytes and leaves an empty buffer. */
WEIR_API void weir_buffer_clear(WeirBuffer *buffer);

#endif
