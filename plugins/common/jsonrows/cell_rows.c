#include "cell_rows.h"

enum {
    FULL_ENTRIES = 1 << 16,
    FULL_ROWS = 1 << 14,
    FULL_COPIES = 1 << 20,
    FULL_FAULTS = 1 << 10,
    MOST_CELLS = 1 << 18, /* counting NULLs */
    MOST_IDLE_KEYS = 1 << 14,
};

typedef struct {
    int64_t row;
    int64_t line;
    size_t entry_end;
} RowPlace;

/* Seeded for each process, so that no file can be made whose names all collide. */
static guint hash_name(const void *pointer)
{
    static gsize seed;
    if (g_once_init_enter(&seed))
        g_once_init_leave(&seed, g_random_int() | 1);
    const WeirText *name = pointer;
    uint64_t hash = seed;
    for (size_t i = 0; i < name->size; i++)
        hash = (hash ^ hash >> 29 ^ (uint8_t)name->data[i]) * 0x9E3779B97F4A7C15u;
    return (guint)(hash >> 32);
}

static gboolean same_name(const void *left, const void *right)
{
    const WeirText *a = left, *b = right;
    return a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
}

/* A row has at most one entry for each name, and one more is written but not counted. */
static void reserve_row(CellRows *rows)
{
    size_t needed = rows->kept_entries + rows->named->len + 1;
    if (needed > rows->entry_capacity) {
        rows->entry_capacity = needed * 2;
        rows->entries = g_renew(CellEntry, rows->entries, rows->entry_capacity);
    }
}

CellRows *cell_rows_new(const WeirHints *hints)
{
    CellRows *rows = g_new0(CellRows, 1);
    rows->stamp = rows->first_stamp = 1;
    rows->hints = hints;
    rows->keys = g_hash_table_new_full(hash_name, same_name, NULL, g_free);
    rows->named = g_ptr_array_new();
    rows->faults = g_array_new(false, false, sizeof(WeirFault));
    rows->fault_texts = g_string_chunk_new(1024);
    return rows;
}

void cell_rows_free(CellRows *rows)
{
    g_free(rows->entries);
    weir_buffer_clear(&rows->copies);
    g_hash_table_unref(rows->keys);
    g_ptr_array_unref(rows->named);
    weir_buffer_clear(&rows->places);
    g_array_unref(rows->faults);
    g_string_chunk_free(rows->fault_texts);
    weir_schema_unref(rows->schema);
    g_free(rows);
}

CellKey *cell_rows_key(CellRows *rows, WeirText name)
{
    CellKey *key = g_hash_table_lookup(rows->keys, &name);
    if (key)
        return key;
    key = g_malloc0(sizeof(CellKey) + name.size + 1);
    key->name = (WeirText){memcpy(key + 1, name.data, name.size), name.size};
    key->wanted = !rows->hints || weir_hints_want(rows->hints, key->name.data);
    g_hash_table_insert(rows->keys, &key->name, key);
    return key;
}

/* Offsets from here on stand for `copies`. */
static size_t first_copy_offset(const CellRows *rows)
{
    return rows->chunk ? rows->chunk->size + 1 : 0;
}

WeirCell cell_rows_copy(CellRows *rows, WeirCellKind kind, WeirText text)
{
    WeirCell cell = weir_cell(kind, first_copy_offset(rows) + rows->copies.size, text.size);
    weir_buffer_append(&rows->copies, text.data, text.size);
    return cell;
}

static CellKey *numbered_key(CellRows *rows, CellKey *key)
{
    if (key->repeated != rows->stamp) {
        key->repeated = rows->stamp;
        key->repeats = 1;
    }
    for (;;) {
        g_autofree char *name = g_strdup_printf("%s_%u", key->name.data, ++key->repeats);
        CellKey *numbered = cell_rows_key(rows, (WeirText){name, strlen(name)});
        if (numbered->last_row != rows->stamp)
            return numbered;
    }
}

CellKey *cell_rows_admit(CellRows *rows, CellKey *key)
{
    if (key->last_row == rows->stamp)
        key = numbered_key(rows, key);
    if (key->last_row < rows->first_stamp) {
        g_ptr_array_add(rows->named, key);
        reserve_row(rows);
    }
    return key;
}

static size_t row_count(const CellRows *rows)
{
    return rows->places.size / sizeof(RowPlace);
}

bool cell_rows_too_wide(const CellRows *rows)
{
    return rows->named->len - rows->kept_names > WEIR_MAX_COLUMNS;
}

bool cell_rows_fits(const CellRows *rows)
{
    size_t names = rows->named->len;
    return !row_count(rows) ||
           (names <= WEIR_MAX_COLUMNS && names * (row_count(rows) + 1) <= MOST_CELLS);
}

void cell_rows_keep(CellRows *rows, int64_t row, int64_t line)
{
    WeirBuffer *places = &rows->places;
    if (places->capacity - places->size < sizeof(RowPlace))
        weir_buffer_reserve(places, sizeof(RowPlace));
    *(RowPlace *)(places->data + places->size) = (RowPlace){row, line, rows->entry_count};
    places->size += sizeof(RowPlace);
    rows->kept_entries = rows->entry_count;
    rows->kept_names = rows->named->len;
    rows->stamp++;
    reserve_row(rows);
}

void cell_rows_drop(CellRows *rows)
{
    for (size_t i = rows->kept_names; i < rows->named->len; i++)
        ((CellKey *)rows->named->pdata[i])->last_row = 0;
    g_ptr_array_set_size(rows->named, (int)rows->kept_names);
    rows->entry_count = rows->kept_entries;
    rows->stamp++;
}

void cell_rows_fault(CellRows *rows, int64_t row, int64_t line, const char *message, WeirText text)
{
    g_autofree char *valid = g_utf8_make_valid(text.data, (gssize)text.size);
    g_auto(WeirBuffer) record = {0};
    weir_json_append_string(&record, valid, strlen(valid));
    WeirFault fault = {
        .row = row,
        .line = line,
        .message = g_string_chunk_insert(rows->fault_texts, message),
        .record = g_string_chunk_insert(rows->fault_texts, weir_buffer_string(&record)),
    };
    g_array_append_val(rows->faults, fault);
}

bool cell_rows_full(const CellRows *rows)
{
    return rows->entry_count >= FULL_ENTRIES || row_count(rows) >= FULL_ROWS ||
           rows->copies.size >= FULL_COPIES || rows->faults->len >= FULL_FAULTS;
}

static bool schema_has_keys(const WeirSchema *schema, const GPtrArray *keys)
{
    if (!schema || schema->count != keys->len)
        return false;
    for (size_t i = 0; i < keys->len; i++)
        if (strcmp(schema->fields[i].name, ((CellKey *)keys->pdata[i])->name.data) != 0)
            return false;
    return true;
}

static void update_schema(CellRows *rows, const GPtrArray *keys)
{
    if (schema_has_keys(rows->schema, keys))
        return;
    g_autofree WeirField *fields = g_new(WeirField, keys->len);
    for (size_t i = 0; i < keys->len; i++)
        fields[i] = (WeirField){.name = ((CellKey *)keys->pdata[i])->name.data, .type = WEIR_CELLS};
    weir_schema_unref(rows->schema);
    rows->schema = weir_schema_new(fields, keys->len);
}

static bool has_copies(const CellRows *rows, const WeirColumn *column)
{
    const WeirCell *cells = column->values;
    for (size_t i = 0; rows->copies.size && i < column->length; i++)
        if (cells[i].offset >= first_copy_offset(rows))
            return true;
    return false;
}

/* A column can point into only one run of bytes, so one with any copy gets bytes of its own. */
static WeirColumn *with_own_bytes(const CellRows *rows, const WeirColumn *column)
{
    WeirColumn *owner = weir_column_new(WEIR_CELLS, column->length);
    const WeirCell *cells = column->values;
    size_t first_copy = first_copy_offset(rows);
    for (size_t i = 0; i < column->length; i++) {
        size_t offset = cells[i].offset, size = cells[i].tag >> 4;
        const char *text = !size                  ? ""
                           : offset >= first_copy ? rows->copies.data + (offset - first_copy)
                                                  : rows->chunk->data + offset;
        weir_column_append_cell(owner, weir_cell_kind(cells[i]), text, size);
    }
    return owner;
}

static void fill_columns(const CellRows *rows, const GPtrArray *keys, WeirBatch *batch)
{
    bool has_gaps = rows->entry_count != keys->len * batch->length;
    for (size_t i = 0; i < keys->len; i++) {
        WeirColumn *column = rows->chunk ? weir_chunk_new_cells(rows->chunk, batch->length)
                                         : weir_column_new(WEIR_CELLS, batch->length);
        column->length = batch->length;
        if (has_gaps)
            memset(column->values, 0, batch->length * sizeof(WeirCell));
        ((CellKey *)keys->pdata[i])->cells = column->values;
        batch->columns[i] = column;
    }
    const RowPlace *places = (const RowPlace *)rows->places.data;
    const CellEntry *entry = rows->entries;
    for (size_t row = 0; row < batch->length; row++)
        for (const CellEntry *end = rows->entries + places[row].entry_end; entry != end; entry++)
            entry->key->cells[row] = entry->cell;
    for (size_t i = 0; i < keys->len; i++) {
        if (!rows->chunk || has_copies(rows, batch->columns[i])) {
            g_autoptr(WeirColumn) borrower = batch->columns[i];
            batch->columns[i] = with_own_bytes(rows, borrower);
        }
    }
}

static void set_places(WeirBatch *batch, const RowPlace *places)
{
    g_autofree uint32_t *row_steps = g_new(uint32_t, 2 * batch->length);
    uint32_t *line_steps = row_steps + batch->length;
    bool rows_skip = false, lines_skip = false;
    batch->first_row = places[0].row;
    batch->first_line = places[0].line;
    for (size_t i = 0; i < batch->length; i++) {
        row_steps[i] = (uint32_t)(places[i].row - places[0].row);
        line_steps[i] = (uint32_t)(places[i].line - places[0].line);
        rows_skip |= row_steps[i] != i;
        lines_skip |= line_steps[i] != i;
    }
    if (rows_skip)
        weir_batch_set_row_steps(batch, row_steps);
    if (lines_skip)
        weir_batch_set_line_steps(batch, line_steps);
}

static void start_batch(CellRows *rows)
{
    if (g_hash_table_size(rows->keys) > MOST_IDLE_KEYS + rows->named->len) {
        g_hash_table_remove_all(rows->keys);
        rows->first.key = NULL;
    }
    rows->entry_count = rows->kept_entries = rows->kept_names = 0;
    rows->copies.size = rows->places.size = 0;
    rows->first_stamp = rows->stamp;
    g_ptr_array_set_size(rows->named, 0);
    g_array_set_size(rows->faults, 0);
    g_string_chunk_clear(rows->fault_texts);
}

WeirBatch *cell_rows_take(CellRows *rows)
{
    if (!row_count(rows) && !rows->faults->len)
        return NULL;
    g_autoptr(GPtrArray) keys = g_ptr_array_sized_new(rows->named->len);
    for (size_t i = 0; i < rows->named->len; i++)
        if (((CellKey *)rows->named->pdata[i])->wanted)
            g_ptr_array_add(keys, rows->named->pdata[i]);
    update_schema(rows, keys);

    WeirBatch *batch = weir_batch_new(rows->schema, row_count(rows));
    batch->unchecked_text = rows->chunk && rows->chunk->unchecked_text;
    if (batch->length) {
        fill_columns(rows, keys, batch);
        set_places(batch, (const RowPlace *)rows->places.data);
    }
    for (size_t i = 0; i < rows->faults->len; i++)
        weir_batch_add_fault(batch, &g_array_index(rows->faults, WeirFault, i));
    start_batch(rows);
    return batch;
}
