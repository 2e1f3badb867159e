/* Checks of codecs, archives and storage. */
#include "kit/trial.h"

#include "io/input.h"
#include "io/output.h"
#include "table/scan.h"
#include <string.h>

enum { TEXT_SIZE = 300000, READ_SIZE = 70000 };

static void fill(WeirBuffer *text)
{
    for (unsigned n = 0; text->size < TEXT_SIZE; n++)
        weir_buffer_printf(text, "%u,%x\n", n, n * 2654435761u);
}

static bool read_all(WeirInput *taken, WeirBuffer *out, GError **error)
{
    g_autoptr(WeirInput) input = taken;
    ptrdiff_t count = -1;
    while (input && (count = weir_input_read(input, weir_buffer_reserve(out, READ_SIZE), READ_SIZE,
                                             error)) > 0)
        out->size += (size_t)count;
    return count == 0;
}

static bool expect_bytes(WeirInput *taken, const WeirBuffer *expected, GError **error)
{
    g_auto(WeirBuffer) found = {0};
    return read_all(taken, &found, error) &&
           ((found.size == expected->size && memcmp(found.data, expected->data, found.size) == 0) ||
            weir_fail(error, "%zu bytes were written, and %zu other ones read", expected->size,
                      found.size));
}

static bool read_memory(void *self, int64_t offset, void *data, size_t size,
                        GError **error G_GNUC_UNUSED)
{
    memcpy(data, (char *)self + offset, size);
    return true;
}

static WeirInput *decompressed(const WeirCodecClass *codec, char *bytes, size_t size,
                               GError **error)
{
    static const WeirInputClass class = {sizeof class, .read_at = read_memory};
    return input_decompress(weir_input_new(&class, bytes, &(WeirInputInfo){.size = (int64_t)size}),
                            codec, error);
}

static bool check_codec(const Trial *trial, GError **error)
{
    const WeirCodecClass *codec = trial->plugin->codec;
    if (!codec->compress)
        return trial_skip(error, "it only decompresses");
    g_auto(WeirBuffer) text = {0};
    g_auto(WeirBuffer) packed = {0};
    g_auto(WeirBuffer) partial = {0};
    fill(&text);
    size_t half = text.size / 2;
    return codec->compress((WeirText){text.data, half}, &packed, error) &&
           codec->compress((WeirText){"", 0}, &packed, error) &&
           codec->compress((WeirText){text.data + half, text.size - half}, &packed, error) &&
           expect_bytes(decompressed(codec, packed.data, packed.size, error), &text, error) &&
           (!read_all(decompressed(codec, packed.data, packed.size - 3, NULL), &partial, NULL) ||
            weir_fail(error, "a stream that is cut short reads as a whole one"));
}

static bool check_archive(const Trial *trial, GError **error)
{
    if (!trial->options->sample)
        return trial_skip(error, "give an archive of tables with --sample");
    g_autoptr(Run) run = trial_run();
    Endpoint *endpoint =
        endpoint_new(PARTY_SOURCE, trial->options->sample, trial->options->in, NULL, error);
    WeirTable *table = endpoint ? table_new(run, "sample", endpoint, error) : NULL;
    WeirHints all = {.limit = -1};
    g_autoptr(GPtrArray) first = table ? scan_collect(table, &all, SIZE_MAX, error) : NULL;
    g_autoptr(GPtrArray) second = first ? scan_collect(table, &all, SIZE_MAX, error) : NULL;
    return second && trial_compare(first, second, error) &&
           (first->len || weir_fail(error, "there are no rows"));
}

static bool store(Storage *storage, const char *url, const WeirBuffer *text, Stop stop,
                  GError **error)
{
    g_autoptr(WeirOutput) output = storage->class->open_output(storage->self, url, 0, error);
    if (!output || stop == STOP_AFTER_OPEN)
        return output != NULL;
    return weir_output_write(output, text->data, text->size, error) &&
           (stop < STOP_AFTER_PREPARE || output_prepare(output, error)) &&
           (stop < STOP_NEVER || output_commit(output, error));
}

static bool check_storage(const Trial *trial, GError **error)
{
    if (!trial->plugin->storage->open_output ||
        !(trial->options->url || word_list_has(trial->plugin->schemes, "file")))
        return trial_skip(error, "give a folder to write to with --url");
    g_autofree char *name = g_strdup_printf("weir-kit-%08x a+é.csv", g_str_hash(trial->folder));
    g_autofree char *url = trial_url(trial, name);
    g_autoptr(Run) run = trial_run();
    g_autoptr(Endpoint) endpoint = endpoint_new(PARTY_SINK, url, trial->options->out, NULL, error);
    g_auto(Storage) storage = {0};
    if (!endpoint ||
        !storage_open(&storage, run_add_context(run, PARTY_SINK, "kit", url), endpoint, error))
        return false;
    g_auto(WeirBuffer) text = {0};
    fill(&text);
    WeirEntry entry = {url, -1};
    for (Stop stop = 0; stop < STOP_NEVER; stop++) {
        g_autoptr(GError) missing = NULL;
        if (!store(&storage, url, &text, stop, error))
            return false;
        weir_input_close(storage.class->open_input(storage.self, &entry, &missing));
        if (!error_is(missing, WEIR_ERROR_NOT_FOUND))
            return weir_fail(error, "a file that was never committed is not WEIR_ERROR_NOT_FOUND");
    }
    if (!store(&storage, url, &text, STOP_NEVER, error) ||
        !expect_bytes(storage.class->open_input(storage.self, &entry, error), &text, error))
        return false;
    g_autoptr(GArray) listed = storage.class->list ? storage_list(&storage, url, 0, error) : NULL;
    if (storage.class->list &&
        (!listed || (listed->len != 1 && !weir_fail(error, "the listing lacks the file"))))
        return false;
    return !storage.class->remove || storage.class->remove(storage.self, url, error);
}

const Check byte_checks[] = {
    {"members end to end are read back, and a cut one is an error", 1u << ROLE_CODEC, check_codec},
    {"its members are read, and alike each time", 1u << ROLE_ARCHIVE, check_archive},
    {"a file appears at its commit, and not before", 1u << ROLE_STORAGE, check_storage},
    {0},
};
