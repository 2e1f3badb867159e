#include "io/replay.h"

#include "run/spool_store.h"
#include <unistd.h>

enum { COPY_SIZE = 256 << 10 };

struct Replay {
    Run *run;
    WeirInput *source; /* closed at its end, to free its connection */
    WeirInput *facts;  /* only holds the source's info */
    bool is_pipe;
    GMutex mutex;
    Spool kept;
    int64_t taken; /* from the source; more than is kept once keeping has stopped */
    atomic_int readers;
};

typedef struct {
    Replay *replay;
    int64_t position;
} Reader;

Replay *replay_new(Run *run, WeirInput *input)
{
    static const WeirInputClass none = {sizeof none};
    Replay *replay = g_atomic_rc_box_new0(Replay);
    replay->run = run;
    replay->source = input;
    replay->facts = weir_input_new(&none, NULL, &input->info);
    replay->is_pipe = input->class.wait != NULL;
    replay->kept.store = run->spools;
    return replay;
}

static void replay_clear(void *data)
{
    Replay *replay = data;
    weir_input_close(replay->source);
    weir_input_close(replay->facts);
    spool_clear(&replay->kept);
}

void replay_unref(Replay *replay)
{
    if (replay)
        g_atomic_rc_box_release_full(replay, replay_clear);
}

static ptrdiff_t take_from_source(Replay *replay, void *data, size_t size, bool keep,
                                  GError **error)
{
    if (!replay->source)
        return 0;
    ptrdiff_t count = input_read_some(replay->source, data, size, error);
    if (count == 0) {
        if (!input_verify(replay->source, error))
            return -1;
        g_clear_pointer(&replay->source, weir_input_close);
    }
    if (count <= 0)
        return count;
    if (keep && replay->taken == replay->kept.size &&
        !spool_append(&replay->kept, data, (size_t)count, error))
        return -1;
    replay->taken += count;
    replay->run->piped_bytes += replay->is_pipe ? count : 0;
    return count;
}

static bool fail_not_kept(GError **error)
{
    return weir_fail(error, "this input is needed a second time, but rows from it have already "
                            "been sent on; save it to a file first, or write to one with -e");
}

static ptrdiff_t reader_read(void *self, void *data, size_t size, GError **error)
{
    Reader *reader = self;
    Replay *replay = reader->replay;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&replay->mutex);
    ptrdiff_t count = -1;
    if (reader->position < replay->kept.size) {
        size = MIN(size, (size_t)(replay->kept.size - reader->position));
        if (spool_read(&replay->kept, reader->position, data, size, error))
            count = (ptrdiff_t)size;
    } else if (reader->position == replay->taken) {
        bool keep = !replay->run->released || replay->readers > 1 || !replay->is_pipe;
        count = take_from_source(replay, data, size, keep, error);
    } else {
        fail_not_kept(error);
    }
    reader->position += MAX(count, 0);
    return count;
}

static bool reader_read_at(void *self, int64_t offset, void *data, size_t size, GError **error)
{
    return spool_read(&((Reader *)self)->replay->kept, offset, data, size, error);
}

static bool reader_wait(void *self, int64_t microseconds)
{
    Reader *reader = self;
    Replay *replay = reader->replay;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&replay->mutex);
    return reader->position < replay->taken || !replay->source ||
           input_wait(replay->source, microseconds);
}

static void reader_close(void *self)
{
    Reader *reader = self;
    reader->replay->readers--;
    replay_unref(reader->replay);
    g_free(reader);
}

static WeirInput *open_reader(Replay *replay, bool whole)
{
    WeirInputClass class = {sizeof class, .read = reader_read, .close = reader_close};
    class.read_at = whole ? reader_read_at : NULL;
    class.wait = replay->is_pipe && !whole ? reader_wait : NULL;
    WeirInputInfo info = replay->facts->info;
    info.size = whole ? replay->kept.size : info.size;
    info.cheap = true;
    Reader *reader = g_new0(Reader, 1);
    reader->replay = g_atomic_rc_box_acquire(replay);
    replay->readers++;
    WeirInput *input = weir_input_new(&class, reader, &info);
    input->run = replay->run;
    return input;
}

WeirInput *replay_open(Replay *replay)
{
    return open_reader(replay, false);
}

WeirInput *replay_open_whole(Replay *replay, GError **error)
{
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&replay->mutex);
    g_autofree char *block = g_malloc(COPY_SIZE);
    ptrdiff_t count;
    while ((count = take_from_source(replay, block, COPY_SIZE, true, error)) > 0)
        continue;
    bool whole = count == 0 && (replay->taken == replay->kept.size || fail_not_kept(error));
    return whole ? open_reader(replay, true) : NULL;
}

typedef struct {
    int descriptor;
    char *path;
} Copy;

static bool copy_read_at(void *self, int64_t offset, void *data, size_t size, GError **error)
{
    return file_read_at(((Copy *)self)->descriptor, offset, data, size, error);
}

static void copy_close(void *self)
{
    Copy *copy = self;
    close(copy->descriptor);
    unlink(copy->path);
    g_free(copy->path);
    g_free(copy);
}

WeirInput *input_to_local_file(WeirInput *input, GError **error)
{
    static const WeirInputClass class = {sizeof class, .read_at = copy_read_at,
                                         .close = copy_close};
    g_autoptr(WeirInput) source = input;
    Copy copy = {0};
    if ((copy.descriptor = private_file_open(&copy.path, error)) < 0)
        return NULL;
    WeirInputInfo info = {.local_path = copy.path, .cheap = true};
    g_autoptr(WeirInput) local = weir_input_new(&class, g_memdup2(&copy, sizeof copy), &info);
    g_autofree char *block = g_malloc(COPY_SIZE);
    ptrdiff_t count;
    while ((count = input_read_some(source, block, COPY_SIZE, error)) > 0) {
        if (!file_write_at(copy.descriptor, local->info.size, block, (size_t)count, error))
            return NULL;
        local->info.size += count;
    }
    return count == 0 ? g_steal_pointer(&local) : NULL;
}
