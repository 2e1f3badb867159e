#include "state/keeper.h"

#include "exec/file_sink.h"
#include "run/url.h"
#include "table/storage.h"

bool keeper_is_in_sink(const Keeper *keeper)
{
    return keeper->sink->class.base.load_checkpoint && keeper->sink->class.base.store_checkpoint;
}

/* A folder is cleared by its sink in a refresh; single files must be remembered for that. */
static bool remembers_files(const Keeper *keeper)
{
    return keeper->sink->endpoint->role == ROLE_STORAGE &&
           !endpoint_writes_folder(keeper->sink->endpoint);
}

static bool count_existing(Storage *storage, const GPtrArray *urls, size_t *count, GError **error)
{
    for (size_t i = 0; i < urls->len; i++) {
        g_autoptr(GError) failure = NULL;
        g_autoptr(WeirInput) input =
            storage->class->open_input(storage->self, &(WeirEntry){urls->pdata[i], -1}, &failure);
        *count += input != NULL;
        if (!input && !error_is(failure, WEIR_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}

static bool remove_files(Storage *storage, const GPtrArray *urls, const GPtrArray *except,
                         GError **error)
{
    for (size_t i = 0; storage->class->remove && i < urls->len; i++) {
        g_autoptr(GError) failure = NULL;
        if (except && g_ptr_array_find_with_equal_func((GPtrArray *)except, urls->pdata[i],
                                                       g_str_equal, NULL))
            continue;
        if (!storage->class->remove(storage->self, urls->pdata[i], &failure) &&
            !error_is(failure, WEIR_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
    }
    return true;
}

/* With all its files in place the commit had happened; with some, they go and are written anew. */
static bool recover(Keeper *keeper, const Intent *intent, GError **error)
{
    Sink *sink = keeper->sink;
    if (intent->is_refresh)
        return weir_fail(error, "a --full-refresh was cut short; run it again");
    g_auto(Storage) storage = {0};
    size_t existing = 0;
    if (intent->files->len && (!storage_open(&storage, sink->context, sink->endpoint, error) ||
                               !count_existing(&storage, intent->files, &existing, error)))
        return false;
    if (existing && existing == intent->files->len)
        return state_confirm(keeper->store, keeper->key, remembers_files(keeper), error);
    return (!existing || remove_files(&storage, intent->files, NULL, error)) &&
           state_abandon(keeper->store, keeper->key, error);
}

static bool load_local(Keeper *keeper, GError **error)
{
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    Intent intent = {.files = files};
    const WeirSinkRequest *request = &keeper->sink->request;
    if (!state_load(keeper->store, keeper->key, &keeper->stored, &intent, error))
        return false;
    if (!intent.exists || request->dry_run || request->full_refresh)
        return true;
    keeper->stored.size = 0;
    return recover(keeper, &intent, error) &&
           state_load(keeper->store, keeper->key, &keeper->stored, &intent, error);
}

bool keeper_load(Keeper *keeper, GError **error)
{
    Sink *sink = keeper->sink;
    return sink_checked(
        sink,
        keeper_is_in_sink(keeper)
            ? sink->class.base.load_checkpoint(sink->self, keeper->key, &keeper->stored, error)
            : load_local(keeper, error),
        error);
}

static void add_file(void *files, const char *url)
{
    g_ptr_array_add(files, url_mask(url, ""));
}

static GPtrArray *files_to_come(const Sink *sink)
{
    GPtrArray *files = g_ptr_array_new_with_free_func(g_free);
    if (sink->class.list_files)
        sink->class.list_files(sink->self, add_file, files);
    return files;
}

/* An intent must not name a file that an earlier run wrote: after the commit had refused it, the
 * next run would take that file for this one's. What cannot be read is left to the commit. */
static bool check_files_are_new(Keeper *keeper, const GPtrArray *files, GError **error)
{
    Sink *sink = keeper->sink;
    if (!sink->never_overwrites || !remembers_files(keeper) || !files->len)
        return true;
    g_auto(Storage) storage = {0};
    size_t existing = 0;
    if (!storage_open(&storage, sink->context, sink->endpoint, error))
        return false;
    count_existing(&storage, files, &existing, NULL);
    return !existing || weir_fail(error,
                                  "%s: the file exists already, and an incremental run never "
                                  "overwrites; put ${run_id} in its name",
                                  sink->context->url);
}

bool keeper_stage(Keeper *keeper, WeirText checkpoint, GError **error)
{
    Sink *sink = keeper->sink;
    WeirText before = {keeper->stored.data, keeper->stored.size};
    if (keeper_is_in_sink(keeper))
        return sink_checked(
            sink,
            sink->class.base.store_checkpoint(sink->self, keeper->key, before, checkpoint, error),
            error);
    if (!checkpoint.size)
        return state_forget(keeper->store, keeper->key, error);
    g_autoptr(GPtrArray) files = files_to_come(sink);
    return check_files_are_new(keeper, files, error) &&
           state_intend(keeper->store, keeper->key, checkpoint,
                        &(Intent){true, sink->request.full_refresh, files}, error);
}

bool keeper_confirm(Keeper *keeper, GError **error)
{
    Sink *sink = keeper->sink;
    if (keeper_is_in_sink(keeper))
        return true;
    if (sink->request.full_refresh && remembers_files(keeper)) {
        g_autoptr(GPtrArray) earlier = state_written_files(keeper->store, keeper->key, error);
        g_autoptr(GPtrArray) fresh = files_to_come(sink);
        g_auto(Storage) storage = {0};
        if (!earlier || !storage_open(&storage, sink->context, sink->endpoint, error) ||
            !remove_files(&storage, earlier, fresh, error))
            return sink_checked(sink, false, error);
    }
    return state_confirm(keeper->store, keeper->key, remembers_files(keeper), error);
}
