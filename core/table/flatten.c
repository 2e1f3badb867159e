#include "table/flatten.h"

#include "table/flat_names.h"

/* The NULLs that one batch may gain. */
enum { MOST_GAPS = 8 << 20 };

struct Flattener {
    int64_t max_depth;
    bool keep_parents;
    FlatNames *names;
};

/* The values of one key of a column. */
typedef struct {
    Path *path;
    WeirField field;
    WeirColumn *column;
    size_t last_object; /* to notice a repeated key */
    size_t repeats;
    WeirBuffer list; /* from this row's list of objects, still open */
    size_t list_length;
} Member;

/* The batch being made. */
typedef struct {
    Flattener *flattener;
    GArray *fields;
    GPtrArray *columns;
    size_t gaps;
} Output;

/* The column being unfolded. */
typedef struct {
    Output *output;
    Path *path;
    const WeirField *field;
    GPtrArray *members;
    GHashTable *by_key;
    GPtrArray *listed; /* members with an open list */
    size_t objects;
    WeirBuffer key, scratch;
} Unfolding;

Flattener *flattener_new(int64_t max_depth, bool keep_parents)
{
    Flattener flattener = {MIN(max_depth, WEIR_MAX_NESTING), keep_parents, flat_names_new()};
    return g_memdup2(&flattener, sizeof flattener);
}

void flattener_free(Flattener *flattener)
{
    if (flattener)
        flat_names_free(flattener->names);
    g_free(flattener);
}

static void member_free(void *data)
{
    Member *member = data;
    weir_column_unref(member->column);
    weir_buffer_clear(&member->list);
    g_free(member);
}

/* `type` is that of the member in each object, or NULL. */
static Member *add_member(Unfolding *unfolding, const char *key, const WeirField *type)
{
    Member *member = g_new0(Member, 1);
    member->path = flat_names_find(unfolding->output->flattener->names, unfolding->path, key);
    if (!type)
        member->field.type = WEIR_CELLS;
    else if (unfolding->field->shape == WEIR_SHAPE_LIST)
        member->field = (WeirField){
            .type = WEIR_JSON, .shape = WEIR_SHAPE_LIST, .children = type, .child_count = 1};
    else
        member->field = *type;
    member->field.flags = 0;
    member->column = weir_column_new(member->field.type, 0);
    g_ptr_array_add(unfolding->members, member);
    g_hash_table_insert(unfolding->by_key, g_strdup(key), member);
    return member;
}

/* The field of the objects in a column: its own, or that of its lists' elements. */
static const WeirField *object_field(const WeirField *field)
{
    return field->type == WEIR_JSON && field->shape == WEIR_SHAPE_LIST ? field->children : field;
}

/* Keys are compared as they are written, once any escapes are in weir's own spelling. */
static const char *spell_key(Unfolding *unfolding, WeirText quoted)
{
    WeirBuffer *key = &unfolding->key;
    key->size = 0;
    if (memchr(quoted.data, '\\', quoted.size)) {
        WeirText plain = weir_json_string(quoted, &unfolding->scratch);
        weir_json_append_string(key, plain.data, plain.size);
    } else {
        weir_buffer_append(key, quoted.data, quoted.size);
    }
    key->size--;
    return weir_buffer_string(key) + 1;
}

static void add_declared_members(Unfolding *unfolding)
{
    const WeirField *objects = object_field(unfolding->field);
    if (objects->type != WEIR_JSON || objects->shape != WEIR_SHAPE_STRUCT)
        return;
    g_auto(WeirBuffer) quoted = {0};
    for (size_t i = 0; i < objects->child_count; i++) {
        const WeirField *child = &objects->children[i];
        quoted.size = 0;
        weir_json_append_string(&quoted, child->name, strlen(child->name));
        add_member(unfolding, spell_key(unfolding, (WeirText){quoted.data, quoted.size}), child);
    }
}

static Member *find_member(Unfolding *unfolding, const char *key)
{
    Member *member = g_hash_table_lookup(unfolding->by_key, key);
    if (!member) {
        const WeirField *objects = object_field(unfolding->field);
        bool is_map = objects->type == WEIR_JSON && objects->shape == WEIR_SHAPE_MAP &&
                      objects->children[0].type == WEIR_TEXT;
        member = add_member(unfolding, key, is_map ? &objects->children[1] : NULL);
    }
    if (member->last_object == unfolding->objects) {
        g_autofree char *repeat = g_strdup_printf("%s\n%zu", key, ++member->repeats);
        return find_member(unfolding, repeat);
    }
    member->last_object = unfolding->objects;
    member->repeats = 0;
    return member;
}

static void append_null(WeirColumn *column)
{
    if (column->type == WEIR_CELLS)
        weir_column_append_cell(column, WEIR_CELL_NULL, "", 0);
    else
        weir_column_append_null(column);
}

static bool count_gaps(Unfolding *unfolding, size_t gaps, GError **error)
{
    bool is_declared = object_field(unfolding->field)->shape == WEIR_SHAPE_STRUCT;
    unfolding->output->gaps += is_declared ? 0 : gaps;
    return (unfolding->output->gaps <= MOST_GAPS && unfolding->members->len <= WEIR_MAX_COLUMNS) ||
           weir_fail(error,
                     "\"%s\" has too many different keys to give each a column; lower "
                     "--max-nested-depth, or leave out --flatten-nested",
                     unfolding->path->name);
}

static bool fill_until(Unfolding *unfolding, Member *member, size_t row, GError **error)
{
    if (!count_gaps(unfolding, row - member->column->length, error))
        return false;
    while (member->column->length < row)
        append_null(member->column);
    return true;
}

static bool set_value(Unfolding *unfolding, Member *member, size_t row, WeirText value,
                      GError **error)
{
    if (!fill_until(unfolding, member, row, error))
        return false;
    WeirCellKind kind = weir_json_kind(value);
    if (kind == WEIR_CELL_NULL) {
        append_null(member->column);
    } else if (member->field.type == WEIR_CELLS) {
        if (kind == WEIR_CELL_STRING)
            value = weir_json_string(value, &unfolding->scratch);
        weir_column_append_cell(member->column, kind, value.data, value.size);
    } else if (!weir_column_append_json(member->column, &member->field, value)) {
        return weir_fail(error, "a value of \"%s\" is not of its declared type",
                         member->path->name);
    }
    return true;
}

static bool unfold_object(Unfolding *unfolding, size_t row, WeirText object, GError **error)
{
    unfolding->objects++;
    for (WeirText key, value; weir_json_next(&object, &key, &value);)
        if (!set_value(unfolding, find_member(unfolding, spell_key(unfolding, key)), row, value,
                       error))
            return false;
    return true;
}

/* The lists of one row have one length, so that their elements stay in step. */
static bool fill_list_until(Unfolding *unfolding, Member *member, size_t length, GError **error)
{
    if (!count_gaps(unfolding, length - member->list_length, error))
        return false;
    for (; member->list_length < length; member->list_length++)
        weir_buffer_append_string(&member->list, "null,");
    return true;
}

static bool add_to_list(Unfolding *unfolding, Member *member, size_t position, WeirText value,
                        GError **error)
{
    if (!member->list.size) {
        weir_buffer_append_string(&member->list, "[");
        g_ptr_array_add(unfolding->listed, member);
    }
    if (!fill_list_until(unfolding, member, position, error))
        return false;
    weir_buffer_append(&member->list, value.data, value.size);
    weir_buffer_append_string(&member->list, ",");
    member->list_length++;
    return true;
}

static bool unfold_list(Unfolding *unfolding, size_t row, WeirText list, GError **error)
{
    size_t length = 0;
    for (WeirText object; weir_json_next(&list, NULL, &object); length++) {
        if (*object.data != '{')
            continue;
        unfolding->objects++;
        for (WeirText key, value; weir_json_next(&object, &key, &value);)
            if (!add_to_list(unfolding, find_member(unfolding, spell_key(unfolding, key)), length,
                             value, error))
                return false;
    }
    while (unfolding->listed->len) {
        Member *member = g_ptr_array_steal_index(unfolding->listed, unfolding->listed->len - 1);
        if (!fill_list_until(unfolding, member, length, error))
            return false;
        member->list.data[member->list.size - 1] = ']';
        if (!set_value(unfolding, member, row, (WeirText){member->list.data, member->list.size},
                       error))
            return false;
        member->list.size = member->list_length = 0;
    }
    return true;
}

/* Whether members can stand for the value: it has some, and nothing else but nulls. */
static bool can_unfold(WeirText value)
{
    if (value.size <= 2 || (*value.data != '{' && *value.data != '['))
        return false;
    if (*value.data == '{')
        return true;
    bool has_members = false;
    for (WeirText element; weir_json_next(&value, NULL, &element);) {
        if (*element.data != '{' && *element.data != 'n')
            return false;
        has_members |= *element.data == '{' && element.size > 2;
    }
    return has_members;
}

static bool is_null(const WeirColumn *column, size_t row)
{
    return column->type == WEIR_CELLS
               ? weir_cell_kind(((const WeirCell *)column->values)[row]) == WEIR_CELL_NULL
               : weir_column_is_null(column, row);
}

/* Empty for anything but nested JSON. */
static WeirText nested_value(const WeirColumn *column, size_t row)
{
    if (column->type == WEIR_JSON)
        return weir_column_text(column, row);
    WeirCell cell = ((const WeirCell *)column->values)[row];
    return weir_cell_kind(cell) == WEIR_CELL_NESTED ? weir_cell_text(column, cell) : (WeirText){0};
}

/* The values that were not unfolded, or NULL if there are none. */
static WeirColumn *remainder_of(const WeirColumn *column)
{
    g_autoptr(WeirColumn) rest = weir_column_new(column->type, column->length);
    bool has_values = false;
    for (size_t row = 0; row < column->length; row++) {
        if (is_null(column, row) || can_unfold(nested_value(column, row))) {
            append_null(rest);
        } else {
            weir_column_append_rows(rest, column, row, 1);
            has_values = true;
        }
    }
    return has_values ? g_steal_pointer(&rest) : NULL;
}

static void unfolding_clear(Unfolding *unfolding)
{
    g_ptr_array_unref(unfolding->members);
    g_hash_table_unref(unfolding->by_key);
    g_ptr_array_unref(unfolding->listed);
    weir_buffer_clear(&unfolding->key);
    weir_buffer_clear(&unfolding->scratch);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unfolding, unfolding_clear)

/* Takes the column. */
static void add_column(Output *output, const Path *path, WeirField field, WeirColumn *column)
{
    field.name = path->name;
    g_array_append_val(output->fields, field);
    g_ptr_array_add(output->columns, column);
}

static bool unfold_rows(Unfolding *unfolding, const WeirColumn *column, GError **error)
{
    add_declared_members(unfolding);
    for (size_t row = 0; row < column->length; row++) {
        WeirText value = nested_value(column, row);
        if (can_unfold(value) &&
            !(*value.data == '{' ? unfold_object : unfold_list)(unfolding, row, value, error))
            return false;
    }
    return true;
}

/* Adds the column, then those of its members. */
static bool unfold_column(Output *output, Path *path, const WeirField *field,
                          const WeirColumn *column, int64_t levels, GError **error)
{
    if (levels <= 0 || (field->type != WEIR_JSON && field->type != WEIR_CELLS)) {
        add_column(output, path, *field, weir_column_ref(column));
        return true;
    }
    g_auto(Unfolding) unfolding = {
        .output = output,
        .path = path,
        .field = field,
        .members = g_ptr_array_new_with_free_func(member_free),
        .by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .listed = g_ptr_array_new(),
    };
    if (!unfold_rows(&unfolding, column, error))
        return false;
    bool whole = output->flattener->keep_parents || !unfolding.members->len;
    WeirColumn *parent = whole ? weir_column_ref(column) : remainder_of(column);
    if (parent)
        add_column(output, path, *field, parent);
    for (size_t i = 0; i < unfolding.members->len; i++) {
        Member *member = unfolding.members->pdata[i];
        if (!fill_until(&unfolding, member, column->length, error) ||
            !unfold_column(output, member->path, &member->field, member->column, levels - 1, error))
            return false;
    }
    return true;
}

WeirBatch *flatten_batch(Flattener *flattener, const WeirBatch *batch, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(false, false, sizeof(WeirField));
    g_autoptr(GPtrArray) columns =
        g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
    Output output = {flattener, fields, columns, 0};
    /* The source's own columns have first claim to their names. */
    g_autofree Path **paths = g_new(Path *, batch->schema->count);
    for (size_t i = 0; i < batch->schema->count; i++)
        paths[i] = flat_names_find(flattener->names, NULL, batch->schema->fields[i].name);
    for (size_t i = 0; i < batch->schema->count; i++)
        if (!unfold_column(&output, paths[i], &batch->schema->fields[i], batch->columns[i],
                           flattener->max_depth, error))
            return NULL;

    g_autoptr(WeirSchema) schema = weir_schema_new((const WeirField *)fields->data, fields->len);
    WeirBatch *flat = weir_batch_new_like(schema, batch);
    flat->unchecked_text = batch->unchecked_text;
    for (size_t i = 0; i < columns->len; i++)
        flat->columns[i] = weir_column_ref(columns->pdata[i]);
    size_t fault_count;
    const WeirFault *faults = weir_batch_faults(batch, &fault_count);
    for (size_t i = 0; i < fault_count; i++)
        weir_batch_add_fault(flat, &faults[i]);
    return flat;
}
