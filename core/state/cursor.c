#include "state/cursor.h"

#include "state/cursor_key.h"
#include <string.h>
#include <xxhash.h>

typedef XXH128_canonical_t Hash;

/* Rows that may be at or above the next floor. */
typedef struct {
    WeirColumn *keys;
    Hash *hashes;
    WeirColumn *highest; /* NULL if any key is, for then the rows are kept whatever the floor */
} Recent;

/* What one reading has seen. */
typedef struct {
    Cursor *cursor;
    WeirPredicate predicates[2];
    bool *met; /* for each known hash */
    GPtrArray *recent;
    size_t prune_at;
    WeirColumn *highest, *floor;
    json_t *columns;
    int64_t new_rows;
} Reading;

struct Cursor {
    Gate gate;
    WeirTable *table;
    Mark mark;
    const char *from, *until;
    bool wants_changes;
    Hash *known; /* sorted */
    size_t known_count;

    GMutex mutex;
    WeirField key;
    bool has_key;
    WeirColumn *low, *high, *highest; /* one value each, or NULL */
    Reading *last;
};

static const char *fact(const Cursor *cursor, const char *name)
{
    return json_string_value(json_object_get(cursor->mark.facts, name));
}

static bool is_backfill(const Cursor *cursor)
{
    return cursor->from || cursor->until;
}

static bool parse_bound(Cursor *cursor, const char *text, WeirColumn **bound, GError **error)
{
    return !text || (*bound = cursor_key_parse(&cursor->key, text, error));
}

static const WeirField *find_field(const Cursor *cursor, const WeirSchema *schema, GError **error)
{
    const char *name = cursor->key.name;
    for (size_t i = 0; i < schema->count && weir_schema_find(schema, name) < 0; i++)
        if (g_ascii_strcasecmp(schema->fields[i].name, name) == 0)
            name = schema->fields[i].name;
    ptrdiff_t index = schema_require(schema, name, "cursor", error);
    return index < 0 ? NULL : &schema->fields[index];
}

/* With the mutex held. Text is ordered as it was before, if it has been read before. */
static bool learn_key(Cursor *cursor, const WeirField *field, const WeirColumn *column,
                      GError **error)
{
    if (cursor->has_key)
        return true;
    if (!cursor_key_choose(&cursor->key, field, NULL) && fact(cursor, "type")) {
        if (!weir_field_parse_type(&cursor->key, fact(cursor, "type"), error))
            return false;
        cursor->key.unit =
            (WeirUnit)json_integer_value(json_object_get(cursor->mark.facts, "unit"));
    } else if (!cursor_key_choose(&cursor->key, field, column)) {
        return true;
    }
    cursor->has_key = true;
    cursor->key.name = run_keep(cursor->table->context->run, field->name);
    return parse_bound(cursor, is_backfill(cursor) ? cursor->from : fact(cursor, "floor"),
                       &cursor->low, error) &&
           parse_bound(cursor, cursor->until, &cursor->high, error) &&
           parse_bound(cursor, fact(cursor, "value"), &cursor->highest, error);
}

static void recent_free(void *data)
{
    Recent *recent = data;
    weir_column_unref(recent->keys);
    weir_column_unref(recent->highest);
    g_free(recent->hashes);
    g_free(recent);
}

static void reading_free(Reading *reading)
{
    if (!reading)
        return;
    g_free(reading->met);
    g_ptr_array_unref(reading->recent);
    weir_column_unref(reading->highest);
    weir_column_unref(reading->floor);
    json_decref(reading->columns);
    g_free(reading);
}

static void *start_reading(void *data, const WeirSchema *schema, WeirHints *hints, GError **error)
{
    Cursor *cursor = data;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&cursor->mutex);
    const WeirField *field = schema ? find_field(cursor, schema, error) : NULL;
    if (schema && (!field || !learn_key(cursor, field, NULL, error)))
        return NULL;
    Reading *reading = g_new(Reading, 1);
    *reading = (Reading){cursor, .met = g_new0(bool, cursor->known_count + 1),
                         .recent = g_ptr_array_new_with_free_func(recent_free)};
    hints->predicates = reading->predicates;
    if (cursor->low)
        reading->predicates[hints->predicate_count++] =
            (WeirPredicate){&cursor->key, WEIR_GREATER_OR_EQUAL, cursor->low, !is_backfill(cursor)};
    if (cursor->high)
        reading->predicates[hints->predicate_count++] =
            (WeirPredicate){&cursor->key, WEIR_LESS, cursor->high};
    return reading;
}

static void finish_reading(void *data)
{
    Reading *reading = data;
    Cursor *cursor = reading->cursor;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&cursor->mutex);
    reading_free(cursor->last);
    cursor->last = reading;
}

/* Of the named columns, so that a column added to the table later does not make old rows new. */
static Hash hash_row(const WeirBatch *batch, size_t row, const json_t *columns, WeirBuffer *bytes,
                     WeirBuffer *scratch)
{
    bytes->size = 0;
    for (size_t i = 0; i < json_array_size(columns); i++) {
        ptrdiff_t index =
            weir_schema_find(batch->schema, json_string_value(json_array_get(columns, i)));
        WeirText text = {0};
        bool has_value = index >= 0 && value_text(&batch->schema->fields[index],
                                                  batch->columns[index], row, scratch, &text);
        uint32_t size = GUINT32_TO_LE(has_value ? (uint32_t)text.size : UINT32_MAX);
        weir_buffer_append(bytes, &size, sizeof size);
        weir_buffer_append(bytes, text.data, has_value ? text.size : 0);
    }
    Hash hash;
    XXH128_canonicalFromHash(&hash, XXH3_128bits(bytes->data, bytes->size));
    return hash;
}

static int compare_hashes(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Hash));
}

/* Rows that are alike in every column are counted: three now, where there were two, is one new. */
static bool meet_known(Reading *reading, Hash hash)
{
    const Cursor *cursor = reading->cursor;
    size_t low = 0, high = cursor->known_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int order = compare_hashes(&cursor->known[middle], &hash);
        if (order < 0 || (order == 0 && reading->met[middle]))
            low = middle + 1;
        else
            high = middle;
    }
    if (low == cursor->known_count || compare_hashes(&cursor->known[low], &hash) != 0)
        return false;
    return reading->met[low] = true;
}

static bool is_below(const WeirColumn *keys, size_t row, const WeirColumn *bound)
{
    return bound && !weir_column_is_null(keys, row) && weir_column_compare(keys, row, bound, 0) < 0;
}

static WeirColumn *highest_of(const WeirColumn *keys)
{
    uint32_t best = UINT32_MAX;
    for (uint32_t row = 0; row < keys->length; row++)
        if (!weir_column_is_null(keys, row) &&
            (best == UINT32_MAX || weir_column_compare(keys, row, keys, best) > 0))
            best = row;
    return best == UINT32_MAX ? NULL : weir_column_take(keys, &best, 1);
}

static void raise_to(WeirColumn **value, const WeirColumn *other)
{
    if (!other || (*value && !is_below(*value, 0, other)))
        return;
    weir_column_unref(*value);
    *value = weir_column_ref(other);
}

/* The floor never falls, since the hashes of rows below it are gone. */
static bool raise_floor(Reading *reading, const WeirColumn *keys, GError **error)
{
    const Cursor *cursor = reading->cursor;
    g_autoptr(WeirColumn) highest = highest_of(keys);
    raise_to(&reading->highest, cursor->highest);
    raise_to(&reading->highest, highest);
    raise_to(&reading->floor, cursor->low);
    if (!reading->highest)
        return true;
    g_autoptr(WeirColumn) floor = cursor_key_step_back(&cursor->key, reading->highest,
                                                       cursor->table->options->lookback, error);
    raise_to(&reading->floor, floor);
    if (reading->recent->len < reading->prune_at)
        return floor != NULL;
    for (guint i = reading->recent->len; i-- > 0;) {
        const Recent *recent = reading->recent->pdata[i];
        if (recent->highest && is_below(recent->highest, 0, reading->floor))
            g_ptr_array_remove_index_fast(reading->recent, i);
    }
    reading->prune_at = reading->recent->len * 2UL;
    return floor != NULL;
}

static void remember_recent(Reading *reading, const WeirBatch *batch, const WeirColumn *keys)
{
    g_auto(WeirBuffer) bytes = {0};
    g_auto(WeirBuffer) scratch = {0};
    g_autofree uint32_t *rows = g_new(uint32_t, batch->length);
    size_t count = 0;
    for (uint32_t row = 0; row < batch->length; row++)
        if (!is_below(keys, row, reading->floor))
            rows[count++] = row;
    if (!count)
        return;
    Recent *recent = g_new(Recent, 1);
    *recent = (Recent){weir_column_take(keys, rows, count), g_new(Hash, count)};
    recent->highest = weir_column_null_count(recent->keys) ? NULL : highest_of(recent->keys);
    for (size_t i = 0; i < count; i++)
        recent->hashes[i] = hash_row(batch, rows[i], reading->columns, &bytes, &scratch);
    g_ptr_array_add(reading->recent, recent);
}

static size_t choose_new_rows(Reading *reading, const WeirBatch *batch, const WeirColumn *keys,
                              uint32_t *rows)
{
    const Cursor *cursor = reading->cursor;
    const json_t *columns = json_object_get(cursor->mark.facts, "columns");
    g_auto(WeirBuffer) bytes = {0};
    g_auto(WeirBuffer) scratch = {0};
    size_t count = 0;
    for (uint32_t row = 0; row < batch->length; row++) {
        bool is_null = weir_column_is_null(keys, row);
        if (is_below(keys, row, cursor->low) ||
            (is_backfill(cursor) &&
             (is_null || (cursor->high && !is_below(keys, row, cursor->high)))))
            continue;
        bool may_be_known = cursor->known_count &&
                            (is_null || (cursor->highest &&
                                         weir_column_compare(keys, row, cursor->highest, 0) <= 0));
        if (!may_be_known || !meet_known(reading, hash_row(batch, row, columns, &bytes, &scratch)))
            rows[count++] = row;
    }
    return count;
}

/* The primary key and the cursor if they are enough to know a row by, or else every column. */
static json_t *identifying_columns(const Cursor *cursor, const WeirSchema *schema)
{
    const char *key = context_detected(cursor->table->context, PRIMARY_KEY);
    g_auto(GStrv) names = g_strsplit(key ? key : "", ",", -1);
    bool by_key = key && !cursor->wants_changes;
    for (char **name = names; *name; name++)
        by_key = by_key && weir_schema_find(schema, *name) >= 0;
    json_t *columns = json_array();
    for (size_t i = 0; i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        if (!by_key || g_strv_contains((const char **)names, name) ||
            g_ascii_strcasecmp(name, cursor->key.name) == 0)
            json_array_append_new(columns, json_string(name));
    }
    return columns;
}

static WeirBatch *filter_batch(void *data, const WeirBatch *batch, GError **error)
{
    Reading *reading = data;
    Cursor *cursor = reading->cursor;
    if (!batch->length)
        return weir_batch_ref(batch);
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&cursor->mutex);
    const WeirField *field = find_field(cursor, batch->schema, error);
    const WeirColumn *column = field ? batch->columns[field - batch->schema->fields] : NULL;
    if (!field || !learn_key(cursor, field, column, error))
        return NULL;
    g_autoptr(WeirColumn) keys = cursor->has_key
                                     ? cursor_key_convert(&cursor->key, field, column, error)
                                     : weir_column_new_nulls(WEIR_TEXT, batch->length);
    if (!keys || !raise_floor(reading, keys, error))
        return NULL;
    if (!reading->columns)
        reading->columns = identifying_columns(cursor, batch->schema);
    if (!is_backfill(cursor))
        remember_recent(reading, batch, keys);
    g_autofree uint32_t *rows = g_new(uint32_t, batch->length);
    size_t count = choose_new_rows(reading, batch, keys, rows);
    reading->new_rows += (int64_t)count;
    if (count == batch->length)
        return weir_batch_ref(batch);
    WeirBatch *fresh = weir_batch_take(batch, rows, count);
    batch_carry_faults(fresh, batch);
    return fresh;
}

Cursor *cursor_apply(WeirTable *table, Mark mark, const char *from, const char *until,
                     bool wants_changes)
{
    Cursor *cursor = g_new0(Cursor, 1);
    cursor->gate = (Gate){cursor, start_reading, filter_batch, finish_reading};
    cursor->table = table;
    cursor->from = from;
    cursor->until = until;
    cursor->wants_changes = wants_changes;
    cursor->key.name = table->options->cursor;
    if (!is_backfill(cursor)) {
        cursor->mark = mark;
        g_autofree char *encoded = g_strndup(mark.body.data, mark.body.size);
        cursor->known = (Hash *)g_base64_decode(encoded, &cursor->known_count);
        cursor->known_count /= sizeof(Hash);
    }
    table->gate = &cursor->gate;
    return cursor;
}

void cursor_free(Cursor *cursor)
{
    reading_free(cursor->last);
    weir_column_unref(cursor->low);
    weir_column_unref(cursor->high);
    weir_column_unref(cursor->highest);
    g_free(cursor->known);
    g_free(cursor);
}

bool cursor_has_new_rows(const Cursor *cursor)
{
    return cursor->last && cursor->last->new_rows;
}

void cursor_save(const Cursor *cursor, const char *source, CheckpointWriter *writer)
{
    const Reading *reading = cursor->last;
    if (!cursor_has_new_rows(cursor)) {
        weir_buffer_append(&writer->bodies, cursor->mark.body.data, cursor->mark.body.size);
        if (cursor->mark.facts)
            checkpoint_add_mark(writer, source, json_deep_copy(cursor->mark.facts));
        return;
    }
    g_autoptr(GArray) hashes = g_array_new(FALSE, FALSE, sizeof(Hash));
    for (size_t i = 0; i < reading->recent->len; i++) {
        const Recent *recent = reading->recent->pdata[i];
        for (size_t row = 0; row < recent->keys->length; row++)
            if (!is_below(recent->keys, row, reading->floor))
                g_array_append_val(hashes, recent->hashes[row]);
    }
    g_array_sort(hashes, compare_hashes);
    g_autofree char *encoded =
        g_base64_encode((const guchar *)hashes->data, hashes->len * sizeof(Hash));
    weir_buffer_append_string(&writer->bodies, encoded);
    json_t *facts = json_pack("{s:s, s:I, s:O}", "cursor", cursor->key.name, "rows",
                              (json_int_t)hashes->len, "columns", reading->columns);
    if (reading->highest) {
        g_auto(WeirBuffer) type = {0};
        weir_field_append_type(&cursor->key, &type);
        json_object_update_new(facts,
                               json_pack("{s:o, s:o, s:s, s:i}", "value",
                                         cursor_key_text(&cursor->key, reading->highest), "floor",
                                         cursor_key_text(&cursor->key, reading->floor), "type",
                                         weir_buffer_string(&type), "unit", (int)cursor->key.unit));
    }
    checkpoint_add_mark(writer, source, facts);
}
