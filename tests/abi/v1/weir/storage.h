/* Places that hold bytes, and the codecs and archives that wrap them. */
#ifndef WEIR_STORAGE_H
#define WEIR_STORAGE_H

#include <weir/bytes.h>
#include <weir/options.h>

typedef struct {
    const char *url;     /* that `open_input` takes; for an archive, the member's name */
    int64_t size;        /* -1 if unknown */
    int64_t modified;    /* microseconds since 1970, or 0 */
    const char *version; /* as in WeirInputInfo */
    bool random_access;  /* for `open_input`: the caller expects to use `read_at` */
} WeirEntry;

/* The entry is copied. */
typedef void (*WeirFound)(void *data, const WeirEntry *entry);

enum { WEIR_OUTPUT_NEW = 1 << 0 /* fail, at the latest in `commit`, if it exists */ };

/* The core expands folders and globs through `list`. Storage with `list` takes the path of a URL
 * as it stands, with no percent-decoding. Every call may come from several threads at once. A
 * call that blocks must watch weir_keep_going(). Only `open_input` is required. */
typedef struct {
    size_t size; /* sizeof(WeirStorageClass) */
    const WeirOption *options;
    size_t config_size;

    /* Once for a source or sink, with its URL. Without it, `self` is the context. */
    void *(*open)(WeirContext *context, const void *config, const char *url, WeirError **error);
    /* WEIR_ERROR_NOT_FOUND for a folder too. Fetch no more than is read: the caller may want only
     * a few ranges. `entry` has what a listing told, or just the URL and a size of -1. */
    WeirInput *(*open_input)(void *self, const WeirEntry *entry, WeirError **error);
    /* Every file whose URL starts with the prefix, in any order, up to `depth` folders below the
     * prefix's last slash (negative: any). It may give deeper ones. Finding none is no error. */
    bool (*list)(void *self, const char *prefix, int depth, WeirFound found, void *data,
                 WeirError **error);
    /* Makes the folders above it as needed. */
    WeirOutput *(*open_output)(void *self, const char *url, uint32_t flags, WeirError **error);
    bool (*remove)(void *self, const char *url, WeirError **error);
    /* After its inputs and outputs are closed. */
    void (*close)(void *self);
} WeirStorageClass;

typedef struct {
    const char *in;
    size_t in_size;
    char *out;
    size_t out_size;
    bool complete; /* set by the codec: the input may end here */
} WeirFlow;

typedef struct {
    size_t size; /* sizeof(WeirCodecClass) */
    void *(*open_decoder)(WeirError **error);
    /* Moves `in` and `out` forward as far as it can, across the ends of members. `in_size` may be
     * 0, to drain what the codec still holds. */
    bool (*decode)(void *decoder, WeirFlow *flow, WeirError **error);
    void (*close_decoder)(void *decoder);
    /* Appends one whole member; a file is such members end to end. Several threads at once. */
    bool (*compress)(WeirText data, WeirBuffer *out, WeirError **error);
} WeirCodecClass;

/* The members of an archive are read as the files of a folder are. */
typedef struct {
    size_t size; /* sizeof(WeirArchiveClass) */
    /* The input has random access, and outlives the archive. */
    void *(*open)(WeirInput *input, WeirFound found, void *data, WeirError **error);
    /* Several members may be open, and read, at once. */
    WeirInput *(*open_member)(void *self, const char *name, WeirError **error);
    void (*close)(void *self);
} WeirArchiveClass;

#endif
