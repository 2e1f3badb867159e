/* Bytes that can be read at any offset, from any thread: in memory, or in a file. */
#ifndef WEIR_IPC_STORE_H
#define WEIR_IPC_STORE_H

#include "ipc.h"

typedef struct {
    const char *memory; /* or NULL */
    int descriptor;     /* or -1 */
    int64_t size;
    void *owned;
} Store;

Store *store_new_over(WeirText bytes);
/* Takes over the descriptor. */
Store *store_new_file(int descriptor, int64_t size);
Store *store_new_temporary(WeirContext *context, WeirError **error);
/* The input's next `size` bytes, or with a negative size all the rest: in memory up to `limit`,
 * otherwise in a temporary file. */
Store *store_new_from(WeirContext *context, WeirInput *input, int64_t size, int64_t limit,
                      WeirError **error);
Store *store_ref(Store *store);
void store_unref(Store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Store, store_unref)

/* These fail on a range past the end, as for a file that was cut short. */
bool store_holds(const Store *store, int64_t offset, int64_t size, WeirError **error);
bool store_read(const Store *store, int64_t offset, void *out, size_t size, WeirError **error);
/* Sets `bytes` to the range: where it is in memory, or else read into `scratch`. */
bool store_view(const Store *store, int64_t offset, int64_t size, WeirBuffer *scratch,
                WeirText *bytes, WeirError **error);
bool store_write(Store *store, int64_t offset, const char *data, size_t size, WeirError **error);

/* Decompresses a range of one store, which must give exactly `size` bytes, to an offset of a
 * temporary one, in constant memory. */
typedef struct {
    const Store *from;
    int64_t from_offset;
    int64_t from_size;
    Store *to;
    int64_t to_offset;
    int64_t size;
} Expansion;

bool store_expand(WeirContext *context, IpcCompression compression, Expansion expansion,
                  WeirError **error);

#endif
