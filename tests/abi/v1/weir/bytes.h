/* Streams of bytes. Storage plugins make them and formats use them, so that neither knows of the
 * other. */
#ifndef WEIR_BYTES_H
#define WEIR_BYTES_H

#include <weir/context.h>

typedef struct WeirInput WeirInput;
typedef struct WeirOutput WeirOutput;

/* Give `read`, `read_at` or both. */
typedef struct {
    size_t size; /* sizeof(WeirInputClass) */
    /* The next bytes: at least one, 0 at the end, -1 on failure. One thread at a time. */
    ptrdiff_t (*read)(void *self, void *data, size_t size, WeirError **error);
    /* Exactly these bytes, or a failure. Several threads at once. Needs a known size. */
    bool (*read_at)(void *self, int64_t offset, void *data, size_t size, WeirError **error);
    /* For a pipe: whether `read` would return within the time. */
    bool (*wait)(void *self, int64_t microseconds);
    /* After the last read: fails if the bytes changed meanwhile. */
    bool (*verify)(void *self, WeirError **error);
    void (*close)(void *self);
} WeirInputClass;

typedef struct {
    int64_t size;           /* -1 if unknown */
    const char *version;    /* changes when the bytes do, as an ETag does; or NULL */
    const char *media_type; /* a hint of the format, or NULL */
    const char *local_path; /* if it is a plain local file, for libraries that open their own */
    const char *next_url;   /* a further page of the same table, or NULL */
    bool cheap;             /* reading it again costs no transfer, so the core keeps no copy */
} WeirInputInfo;

/* Takes over `self`, and copies the info. The class must outlive the input. */
WEIR_API WeirInput *weir_input_new(const WeirInputClass *class_, void *self,
                                   const WeirInputInfo *info);
WEIR_API const WeirInputInfo *weir_input_info(const WeirInput *input);
/* Fills `data` unless the input ends first. Returns the count, or -1. */
WEIR_API ptrdiff_t weir_input_read(WeirInput *input, void *data, size_t size, WeirError **error);
/* The next `size` bytes (fewer at the end, or when a pipe pauses) without consuming them. Valid
 * until the next call on the input. */
WEIR_API bool weir_input_peek(WeirInput *input, size_t size, WeirText *head, WeirError **error);
/* For formats with WEIR_FORMAT_RANDOM_ACCESS, from any thread. A range past the end fails. */
WEIR_API bool weir_input_read_at(WeirInput *input, int64_t offset, void *data, size_t size,
                                 WeirError **error);
WEIR_API void weir_input_close(WeirInput *input);

/* Nothing is visible before `commit`; closing without it leaves no trace. One thread at a time. */
typedef struct {
    size_t size; /* sizeof(WeirOutputClass) */
    bool (*write)(void *self, const void *data, size_t size, WeirError **error);
    /* After the last write: everything that can fail, short of publishing. Give back descriptors
     * and buffers here, for thousands of outputs may wait for their commit. */
    bool (*prepare)(void *self, WeirError **error);
    bool (*commit)(void *self, WeirError **error);
    void (*close)(void *self);
    /* Only for a stream, which cannot take bytes back: send what is held, and hold no more. */
    bool (*release)(void *self, WeirError **error);
} WeirOutputClass;

WEIR_API WeirOutput *weir_output_new(const WeirOutputClass *class_, void *self);
/* Buffered, so small writes are cheap. */
WEIR_API bool weir_output_write(WeirOutput *output, const void *data, size_t size,
                                WeirError **error);
/* Bytes written so far, before compression. */
WEIR_API int64_t weir_output_position(const WeirOutput *output);

#endif
