#include "store.h"

#include <lz4frame.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#define PIECE_SIZE ((int64_t)256 << 10)

G_DEFINE_AUTOPTR_CLEANUP_FUNC(LZ4F_dctx, LZ4F_freeDecompressionContext)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_DCtx, ZSTD_freeDCtx)

Store *store_new_file(int descriptor, int64_t size)
{
    Store *store = g_atomic_rc_box_new0(Store);
    store->descriptor = descriptor;
    store->size = size;
    return store;
}

Store *store_new_over(WeirText bytes)
{
    Store *store = store_new_file(-1, (int64_t)bytes.size);
    store->memory = bytes.data ? bytes.data : "";
    return store;
}

Store *store_new_temporary(WeirContext *context, WeirError **error)
{
    int descriptor = weir_temporary_file(context, error);
    return descriptor < 0 ? NULL : store_new_file(descriptor, 0);
}

static bool fail_cut_short(WeirError **error)
{
    return weir_fail(error, "the Arrow data is cut short or damaged: a message runs past its end");
}

static bool fill_from(WeirContext *context, Store *store, WeirInput *input, int64_t size,
                      WeirError **error)
{
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    while (store->size != size) {
        int64_t wanted = size < 0 ? PIECE_SIZE : MIN(PIECE_SIZE, size - store->size);
        ptrdiff_t got = weir_input_read(input, piece, (size_t)wanted, error);
        if (got < 0 || !weir_keep_going(context, error) ||
            !store_write(store, store->size, piece, (size_t)got, error))
            return false;
        store->size += got;
        if (got < wanted)
            return size < 0 || fail_cut_short(error);
    }
    return true;
}

Store *store_new_from(WeirContext *context, WeirInput *input, int64_t size, int64_t limit,
                      WeirError **error)
{
    g_autoptr(Store) store = NULL;
    if (size < 0 || size > limit) {
        store = store_new_temporary(context, error);
        return store && fill_from(context, store, input, size, error) ? g_steal_pointer(&store)
                                                                      : NULL;
    }
    char *memory = g_malloc((size_t)size);
    store = store_new_over((WeirText){memory, (size_t)size});
    store->owned = memory;
    ptrdiff_t got = size ? weir_input_read(input, memory, (size_t)size, error) : 0;
    if (got >= 0 && got < size)
        fail_cut_short(error);
    return got == size ? g_steal_pointer(&store) : NULL;
}

Store *store_ref(Store *store)
{
    return g_atomic_rc_box_acquire(store);
}

static void clear_store(void *self)
{
    Store *store = self;
    if (store->descriptor >= 0)
        close(store->descriptor);
    g_free(store->owned);
}

void store_unref(Store *store)
{
    if (store)
        g_atomic_rc_box_release_full(store, clear_store);
}

bool store_holds(const Store *store, int64_t offset, int64_t size, WeirError **error)
{
    return (offset >= 0 && size >= 0 && offset <= store->size && size <= store->size - offset) ||
           fail_cut_short(error);
}

bool store_read(const Store *store, int64_t offset, void *out, size_t size, WeirError **error)
{
    if (!store_holds(store, offset, (int64_t)size, error))
        return false;
    if (store->memory) {
        memcpy(out, store->memory + offset, size);
        return true;
    }
    for (size_t done = 0; done < size;) {
        ssize_t got =
            pread(store->descriptor, (char *)out + done, size - done, offset + (off_t)done);
        if (got <= 0)
            return got ? weir_fail_errno(error, "cannot read") : fail_cut_short(error);
        done += (size_t)got;
    }
    return true;
}

bool store_view(const Store *store, int64_t offset, int64_t size, WeirBuffer *scratch,
                WeirText *bytes, WeirError **error)
{
    if (!store_holds(store, offset, size, error))
        return false;
    if (store->memory) {
        *bytes = (WeirText){store->memory + offset, (size_t)size};
        return true;
    }
    char *copy = weir_buffer_reserve(scratch, (size_t)size);
    *bytes = (WeirText){copy, (size_t)size};
    return store_read(store, offset, copy, (size_t)size, error);
}

bool store_write(Store *store, int64_t offset, const char *data, size_t size, WeirError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t put = pwrite(store->descriptor, data + done, size - done, offset + (off_t)done);
        if (put < 0)
            return weir_fail_errno(error, "cannot write a temporary file (TMPDIR chooses where)");
        done += (size_t)put;
    }
    return true;
}

/* Sets both sizes to what was taken and given. Returns 0 at the end of a frame, or -1. */
static int expand_step(LZ4F_dctx *lz4, ZSTD_DCtx *zstd, WeirText *in, char *out, size_t *given)
{
    if (lz4) {
        size_t hint = LZ4F_decompress(lz4, out, given, in->data, &in->size, NULL);
        return LZ4F_isError(hint) ? -1 : hint != 0;
    }
    ZSTD_inBuffer source = {in->data, in->size, 0};
    ZSTD_outBuffer target = {out, *given, 0};
    size_t hint = ZSTD_decompressStream(zstd, &target, &source);
    in->size = source.pos;
    *given = target.pos;
    return ZSTD_isError(hint) ? -1 : hint != 0;
}

bool store_expand(WeirContext *context, IpcCompression compression, Expansion expansion,
                  WeirError **error)
{
    g_autoptr(LZ4F_dctx) lz4 = NULL;
    g_autoptr(ZSTD_DCtx) zstd = compression == IPC_ZSTD ? ZSTD_createDCtx() : NULL;
    if (compression == IPC_LZ4)
        LZ4F_createDecompressionContext(&lz4, LZ4F_VERSION);
    g_auto(WeirBuffer) scratch = {0};
    g_autofree char *piece = g_malloc(PIECE_SIZE);
    WeirText in = {"", 0};
    for (int state = 1; state || in.size || expansion.from_size;) {
        if (!in.size && expansion.from_size) {
            int64_t size = MIN(PIECE_SIZE, expansion.from_size);
            if (!store_view(expansion.from, expansion.from_offset, size, &scratch, &in, error))
                return false;
            expansion.from_offset += size;
            expansion.from_size -= size;
        }
        WeirText taken = in;
        size_t given = PIECE_SIZE;
        state = expand_step(lz4, zstd, &taken, piece, &given);
        if (state < 0 || (!taken.size && !given) || (int64_t)given > expansion.size)
            return weir_fail(error, "a compressed Arrow buffer is damaged");
        if (!weir_keep_going(context, error) ||
            !store_write(expansion.to, expansion.to_offset, piece, given, error))
            return false;
        in = (WeirText){in.data + taken.size, in.size - taken.size};
        expansion.to_offset += (int64_t)given;
        expansion.size -= (int64_t)given;
    }
    return !expansion.size || weir_fail(error, "a compressed Arrow buffer is cut short");
}
