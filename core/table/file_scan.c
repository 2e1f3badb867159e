#include "table/file_scan.h"

#include "table/partitions.h"

enum { SMALL_FILE = 1 << 20 };

typedef struct {
    FileSet *set;
    bool *wanted;
    size_t wanted_count;
    bool types_only;
} Plan;

typedef struct {
    OpenFile open;
    size_t index;
    bool announced;  /* its columns have been given, so that a file with no rows counts too */
    atomic_int busy; /* splits not yet read through, and one more while it may have further ones */
} File;

typedef struct {
    Plan plan;
    const WeirBatch *partitions;
    const WeirHints *hints;
    size_t next;
    File *current;
} FileScan;

typedef enum { SPLIT_COLUMNS, SPLIT_PART, SPLIT_WHOLE_FILE } SplitKind;

typedef struct {
    SplitKind kind;
    size_t index;
    File *file;
    void *part;
    bool has_part;
} Split;

static void file_clear(void *file)
{
    open_file_close(&((File *)file)->open);
}

static void file_unref(File *file)
{
    if (file)
        g_atomic_rc_box_release_full(file, file_clear);
}

static File *file_open(FileScan *scan, size_t index, GError **error)
{
    File *file = g_atomic_rc_box_new0(File);
    file->index = index;
    file->busy = 1;
    if (!file_set_open(scan->plan.set, index, &file->open, error)) {
        file_unref(file);
        return NULL;
    }
    reader_hint(file->open.reader, scan->hints);
    return file;
}

static bool file_finish(FileScan *scan, File *file, GError **error)
{
    if (--file->busy || open_file_verify(&file->open, error))
        return true;
    error_name_place(error, file_set_name(scan->plan.set, file->index));
    return false;
}

static bool needs_rows(const FileScan *scan, const File *file)
{
    const WeirSchema *schema = reader_schema(file->open.reader);
    return !scan->plan.types_only || !schema || schema_has_cells(schema) || file->open.members ||
           file_set_format_flags(scan->plan.set) & WEIR_LOOSE_TYPES;
}

static bool find_next(FileScan *scan)
{
    const Plan *plan = &scan->plan;
    while (scan->next < plan->wanted_count && !plan->wanted[scan->next])
        scan->next++;
    return scan->next < file_set_count(plan->set);
}

static void scan_close(void *self)
{
    FileScan *scan = self;
    file_unref(scan->current);
    g_free(scan->plan.wanted);
    g_free(scan);
}

static void *scan_open(const WeirSourceRequest *request, GError **error)
{
    FileScan *scan = g_new0(FileScan, 1);
    scan->plan = *(const Plan *)request->config;
    scan->partitions = file_set_partitions(scan->plan.set);
    if (!find_next(scan) || (scan->current = file_open(scan, scan->next++, error)))
        return scan;
    scan_close(scan);
    return NULL;
}

static const WeirSchema *scan_schema(void *self)
{
    FileScan *scan = self;
    return scan->current ? reader_schema(scan->current->open.reader) : NULL;
}

static void scan_hint(void *self, const WeirHints *hints)
{
    FileScan *scan = self;
    scan->hints = hints;
    if (scan->current)
        reader_hint(scan->current->open.reader, hints);
}

static WeirStep give(void **out, Split split)
{
    if (split.file)
        g_atomic_rc_box_acquire(split.file);
    *out = g_memdup2(&split, sizeof split);
    return WEIR_MORE;
}

static WeirStep scan_next_split(void *self, void **split, GError **error)
{
    FileScan *scan = self;
    for (;;) {
        File *file = scan->current;
        if (file && !file->announced && reader_schema(file->open.reader)) {
            file->announced = true;
            return give(split, (Split){SPLIT_COLUMNS, file->index, file});
        }
        if (file) {
            void *part;
            WeirStep step = needs_rows(scan, file)
                                ? reader_next_split(file->open.reader, &part, error)
                                : WEIR_DONE;
            if (step == WEIR_MORE) {
                file->busy++;
                return give(split, (Split){SPLIT_PART, file->index, file, part, true});
            }
            if (step == WEIR_FAILED || !file_finish(scan, file, error))
                return WEIR_FAILED;
            g_clear_pointer(&scan->current, file_unref);
        }
        if (!find_next(scan))
            return WEIR_DONE;
        int64_t size = file_set_entry(scan->plan.set, scan->next).size;
        if (size >= 0 && size < SMALL_FILE)
            return give(split, (Split){SPLIT_WHOLE_FILE, scan->next++});
        if (!(scan->current = file_open(scan, scan->next++, error)))
            return WEIR_FAILED;
    }
}

static WeirBatch *columns_of(FileScan *scan, const File *file)
{
    const WeirSchema *schema = reader_schema(file->open.reader);
    WeirBatch *batch = schema ? weir_batch_new_empty(schema, 0) : NULL;
    if (batch)
        batch->source = file_set_name(scan->plan.set, file->index);
    return batch;
}

static WeirStep read_whole_file(FileScan *scan, Split *split, WeirBatch **batch, GError **error)
{
    if (!split->file && !(split->file = file_open(scan, split->index, error)))
        return WEIR_FAILED;
    File *file = split->file;
    Reader *reader = file->open.reader;
    while (!*batch) {
        WeirStep step = WEIR_MORE;
        if (!split->has_part)
            step =
                needs_rows(scan, file) ? reader_next_split(reader, &split->part, error) : WEIR_DONE;
        if (step == WEIR_DONE && !file->announced)
            *batch = columns_of(scan, file);
        if (step != WEIR_MORE)
            return step == WEIR_DONE && file_finish(scan, file, error) ? WEIR_DONE : WEIR_FAILED;
        split->has_part = true;
        step = reader_read(reader, split->part, batch, error);
        if (step == WEIR_FAILED)
            return step;
        if (step == WEIR_DONE) {
            reader_free_split(reader, split->part);
            split->has_part = false;
        }
    }
    file->announced = true;
    return WEIR_MORE;
}

static WeirStep read_split(FileScan *scan, Split *split, WeirBatch **batch, GError **error)
{
    if (split->kind == SPLIT_WHOLE_FILE)
        return read_whole_file(scan, split, batch, error);
    if (split->kind == SPLIT_COLUMNS) {
        *batch = columns_of(scan, split->file);
        return WEIR_DONE;
    }
    WeirStep step = reader_read(split->file->open.reader, split->part, batch, error);
    return step == WEIR_DONE && !file_finish(scan, split->file, error) ? WEIR_FAILED : step;
}

static WeirStep scan_read(void *self, void *data, WeirBatch **batch, GError **error)
{
    FileScan *scan = self;
    Split *split = data;
    WeirStep step = read_split(scan, split, batch, error);
    if (*batch && scan->partitions) {
        g_autoptr(WeirBatch) narrow = *batch;
        *batch = partitions_attach(narrow, scan->partitions, split->index);
    }
    return step;
}

static void scan_free_split(void *self G_GNUC_UNUSED, void *data)
{
    Split *split = data;
    if (split->has_part)
        reader_free_split(split->file->open.reader, split->part);
    file_unref(split->file);
    g_free(split);
}

Reader *file_scan_open(WeirContext *context, FileSet *set, const bool *wanted, bool types_only,
                       GError **error)
{
    static const WeirSourceClass class = {
        sizeof class,
        .open = scan_open,
        .schema = scan_schema,
        .hint = scan_hint,
        .next_split = scan_next_split,
        .read = scan_read,
        .free_split = scan_free_split,
        .close = scan_close,
    };
    size_t count = wanted ? file_set_count(set) : 0;
    Plan plan = {set, g_memdup2(wanted, count * sizeof(bool)), count, types_only};
    return reader_open(&class, &(WeirSourceRequest){context, &plan}, NULL, error);
}
