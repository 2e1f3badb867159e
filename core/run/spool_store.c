#include "run/spool_store.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { MEMORY_SIZE = 8 << 20 };

/* Addresses below MEMORY_SIZE are in `memory`, and the rest are offsets in the sparse file. */
struct SpoolStore {
    GMutex mutex;
    char *memory;
    int descriptor;
    int64_t end;
};

typedef struct {
    int64_t offset, address, size;
} Extent;

int private_file_open(char **path, GError **error)
{
    g_autofree char *name = g_build_filename(g_get_tmp_dir(), "weir-XXXXXX", NULL);
    int descriptor = g_mkstemp_full(name, O_RDWR | O_CLOEXEC, 0600);
    if (descriptor < 0)
        weir_fail(error, "cannot make a temporary file in %s (set TMPDIR to another folder): %s",
                  g_get_tmp_dir(), g_strerror(errno));
    else if (path)
        *path = g_steal_pointer(&name);
    else
        unlink(name);
    return descriptor;
}

bool file_write_at(int descriptor, int64_t offset, const void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count =
            pwrite(descriptor, (const char *)data + done, size - done, offset + (int64_t)done);
        if (count < 0)
            return weir_fail_errno(error, "cannot write a temporary file in %s", g_get_tmp_dir());
        done += (size_t)count;
    }
    return true;
}

bool file_read_at(int descriptor, int64_t offset, void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t count = pread(descriptor, (char *)data + done, size - done, offset + (int64_t)done);
        if (count <= 0)
            return weir_fail_errno(error, "cannot read back a temporary file");
        done += (size_t)count;
    }
    return true;
}

SpoolStore *spool_store_new(void)
{
    SpoolStore *store = g_new0(SpoolStore, 1);
    store->descriptor = -1;
    return store;
}

void spool_store_free(SpoolStore *store)
{
    if (store->descriptor >= 0)
        close(store->descriptor);
    g_free(store->memory);
    g_free(store);
}

/* Room that lies wholly in memory or wholly in the file; -1 on failure. */
static int64_t allocate(SpoolStore *store, size_t size, GError **error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&store->mutex);
    if (store->end + (int64_t)size <= MEMORY_SIZE) {
        if (!store->memory)
            store->memory = g_malloc(MEMORY_SIZE);
    } else {
        if (store->descriptor < 0 && (store->descriptor = private_file_open(NULL, error)) < 0)
            return -1;
        store->end = MAX(store->end, MEMORY_SIZE + 1);
    }
    store->end += (int64_t)size;
    return store->end - (int64_t)size;
}

bool spool_append(Spool *spool, const void *data, size_t size, GError **error)
{
    if (!size)
        return true;
    int64_t address = allocate(spool->store, size, error);
    if (address < 0)
        return false;
    if (address < MEMORY_SIZE)
        memcpy(spool->store->memory + address, data, size);
    else if (!file_write_at(spool->store->descriptor, address, data, size, error))
        return false;

    if (!spool->extents)
        spool->extents = g_array_new(FALSE, FALSE, sizeof(Extent));
    GArray *extents = spool->extents;
    Extent *last = extents->len ? &g_array_index(extents, Extent, extents->len - 1) : NULL;
    if (last && last->address + last->size == address)
        last->size += (int64_t)size;
    else
        g_array_append_vals(extents, &(Extent){spool->size, address, (int64_t)size}, 1);
    spool->size += (int64_t)size;
    return true;
}

static int locate(const void *offset, const void *item)
{
    const Extent *extent = item;
    int64_t wanted = *(const int64_t *)offset;
    return wanted < extent->offset ? -1 : wanted >= extent->offset + extent->size;
}

bool spool_read(const Spool *spool, int64_t offset, void *data, size_t size, GError **error)
{
    for (char *out = data; size;) {
        const Extent *extent =
            bsearch(&offset, spool->extents->data, spool->extents->len, sizeof(Extent), locate);
        int64_t skipped = offset - extent->offset, address = extent->address + skipped;
        size_t count = MIN(size, (size_t)(extent->size - skipped));
        if (address < MEMORY_SIZE)
            memcpy(out, spool->store->memory + address, count);
        else if (!file_read_at(spool->store->descriptor, address, out, count, error))
            return false;
        out += count;
        offset += (int64_t)count;
        size -= count;
    }
    return true;
}

void spool_clear(Spool *spool)
{
    for (size_t i = 0; spool->extents && i < spool->extents->len; i++) {
        const Extent *extent = &g_array_index(spool->extents, Extent, i);
        if (extent->address >= MEMORY_SIZE)
            fallocate(spool->store->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      extent->address, extent->size);
    }
    g_clear_pointer(&spool->extents, g_array_unref);
    spool->size = 0;
}
