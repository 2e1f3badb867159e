/* The Arrow C data interface: batches to and from any library that speaks it. A batch is a struct
 * array. Every call is safe in any thread. */
#ifndef WEIR_ARROW_H
#define WEIR_ARROW_H

#include <weir/batch.h>

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
    const char *format;
    const char *name;
    const char *metadata;
    int64_t flags;
    int64_t n_children;
    struct ArrowSchema **children;
    struct ArrowSchema *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length;
    int64_t null_count;
    int64_t offset;
    int64_t n_buffers;
    int64_t n_children;
    const void **buffers;
    struct ArrowArray **children;
    struct ArrowArray *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

#endif

/* Both fill `out`, which the caller releases; it outlives its original. Columns are shared and not
 * copied, except bool, times in seconds or milliseconds, and json with a shape, which becomes
 * lists, structs and maps. Other json is `arrow.json`, and uuid is `arrow.uuid`. No cells. */
WEIR_API void weir_arrow_export_schema(const WeirSchema *schema, struct ArrowSchema *out);
WEIR_API bool weir_arrow_export_batch(const WeirBatch *batch, struct ArrowArray *out,
                                      WeirError **error);

/* Reads arrays of one schema, of any types. Nested ones and unions become json; dictionaries and
 * run ends are unpacked; durations become int64; intervals, the null type and decimals that do not
 * fit become text. It copies what it reads and releases nothing: that stays the caller's job. */
typedef struct WeirArrowImporter WeirArrowImporter;

WEIR_API WeirArrowImporter *weir_arrow_importer_new(const struct ArrowSchema *schema,
                                                    WeirError **error);
WEIR_API const WeirSchema *weir_arrow_importer_schema(const WeirArrowImporter *importer);
WEIR_API void weir_arrow_importer_free(WeirArrowImporter *importer);

/* The whole array; for one that may be large, use weir_arrow_import_rows(). Where a column holds
 * more than its type declares, the batch has a schema of its own, with a wider type. */
WEIR_API WeirBatch *weir_arrow_import_batch(const WeirArrowImporter *importer,
                                            const struct ArrowArray *array, WeirError **error);

/* For arrays that are not in memory, or not trusted. Their `buffers` hold handles, which only
 * `read` looks at. Every offset, length and index is checked, given that `read` checks ranges. */
typedef struct {
    /* The bytes in the buffer, or -1 on failure. */
    int64_t (*size)(const void *buffer, WeirError **error);
    /* The range lies within that size. */
    bool (*read)(const void *buffer, int64_t offset, void *out, size_t size, WeirError **error);
    /* The values of an array's `dictionary`, already imported: columns that add up to its length.
     */
    WeirColumn *const *(*dictionary)(const struct ArrowArray *dictionary);
    bool swap_bytes; /* numbers are in the other byte order than the machine's */
} WeirArrowAccess;

typedef struct {
    int64_t first;
    size_t count;
    const WeirSchema *columns;     /* some of the importer's fields, or NULL for all */
    const WeirArrowAccess *access; /* or NULL for ordinary pointers */
} WeirArrowRows;

/* Gives fewer rows than asked for where they would take much memory, but at least one. */
WEIR_API WeirBatch *weir_arrow_import_rows(const WeirArrowImporter *importer,
                                           const struct ArrowArray *array,
                                           const WeirArrowRows *rows, WeirError **error);

#endif
