#include "record.h"

#include "jsonrows/scan.h"

enum { LARGEST_RECORD = 32 << 20 };

/* An element or an attribute. Item 0 is the row. */
typedef struct {
    Node *node;
    uint32_t parent;
    uint32_t end;                  /* the item after its last descendant */
    uint32_t next_same;            /* its next sibling of the same name, or 0 */
    uint32_t text_start, text_end; /* with its descendants' text */
    /* From its own first text to its last, less white space at the edges that is not in CDATA. */
    uint32_t own_start, own_end;
    bool is_repeat, has_elements, is_nil, keeps_space;
} Item;

static Item *item_at(const Record *record, size_t index)
{
    return (Item *)record->items.data + index;
}

static uint32_t item_count(const Record *record)
{
    return (uint32_t)(record->items.size / sizeof(Item));
}

void record_clear(Record *record)
{
    weir_buffer_clear(&record->items);
    weir_buffer_clear(&record->text);
    weir_buffer_clear(&record->attribute_text);
    weir_buffer_clear(&record->json);
}

void record_reset(Record *record)
{
    record->items.size = record->text.size = record->attribute_text.size = record->open = 0;
}

bool record_is_open(const Record *record)
{
    return record->items.size;
}

static Item *add_item(Record *record, Node *node, const WeirBuffer *text)
{
    uint32_t index = item_count(record);
    Item *item = (Item *)weir_buffer_reserve(&record->items, sizeof(Item));
    record->items.size += sizeof(Item);
    *item = (Item){
        .node = node,
        .parent = (uint32_t)record->open,
        .end = index + 1,
        .text_start = (uint32_t)text->size,
        .is_repeat = index && node->count > 1,
    };
    if (item->is_repeat)
        item_at(record, node->last_item)->next_same = index;
    node->last_item = index;
    return item;
}

void record_open(Record *record, Node *node)
{
    Item *item = add_item(record, node, &record->text), *parent = item_at(record, record->open);
    parent->has_elements |= item != parent;
    item->keeps_space = parent->keeps_space;
    record->open = item->end - 1;
}

static void add_text(Item *item, WeirBuffer *texts, WeirText text, bool is_cdata)
{
    const char *end = text.data + text.size;
    const char *first = is_cdata ? text.data : json_skip_space_until(text.data, end);
    while (!is_cdata && end > first && json_is_space(end[-1]))
        end--;
    if (first < end) {
        if (!item->own_end)
            item->own_start = (uint32_t)(texts->size + (size_t)(first - text.data));
        item->own_end = (uint32_t)(texts->size + (size_t)(end - text.data));
    }
    weir_buffer_append(texts, text.data, text.size);
}

static bool has_text(const Item *item)
{
    return item->own_end;
}

void record_attribute(Record *record, Node *node, WeirText value)
{
    Item *item = add_item(record, node, &record->attribute_text);
    add_text(item, &record->attribute_text, value, false);
    item->text_end = (uint32_t)record->attribute_text.size;
}

void record_text(Record *record, WeirText text, bool is_cdata)
{
    add_text(item_at(record, record->open), &record->text, text, is_cdata);
}

void record_set_nil(Record *record)
{
    item_at(record, record->open)->is_nil = true;
}

void record_keep_space(Record *record)
{
    item_at(record, record->open)->keeps_space = true;
}

bool record_close(Record *record)
{
    Item *item = item_at(record, record->open);
    item->end = item_count(record);
    item->text_end = (uint32_t)record->text.size;
    bool is_row = !record->open;
    record->open = item->parent;
    return is_row;
}

static bool fail_as_too_large(GError **error)
{
    return weir_fail(error,
                     "the row is larger than %d MiB; if it holds a list of rows, name them with "
                     "--row-path",
                     LARGEST_RECORD >> 20);
}

bool record_check_size(const Record *record, GError **error)
{
    return record->items.size + record->text.size + record->attribute_text.size <= LARGEST_RECORD ||
           fail_as_too_large(error);
}

static bool is_number_or_moment(WeirText text)
{
    double number;
    int64_t moment;
    bool zoned;
    return weir_parse_float64(text, &number) ||
           weir_parse_timestamp(text, WEIR_MICROS, &moment, &zoned);
}

/* White space at the edges is layout if it has a line break, or surrounds a number or a date. */
static WeirText item_text(const Record *record, const Item *item)
{
    if (item->text_start == item->text_end)
        return (WeirText){"", 0};
    const char *base = (item->node->is_attribute ? record->attribute_text : record->text).data;
    const char *start = base + item->text_start, *end = base + item->text_end;
    WeirText whole = {start, (size_t)(end - start)};
    const char *from = has_text(item) ? base + item->own_start : end;
    const char *to = has_text(item) ? base + item->own_end : end;
    WeirText trimmed = {from, (size_t)(to - from)};
    if (item->has_elements)
        return trimmed;
    if (trimmed.size == whole.size || item->keeps_space)
        return whole;
    bool is_layout = memchr(start, '\n', (size_t)(from - start)) ||
                     memchr(to, '\n', (size_t)(end - to)) || is_number_or_moment(trimmed);
    return is_layout ? trimmed : whole;
}

static bool text_is(WeirText text, const char *word)
{
    return text.size == strlen(word) && memcmp(text.data, word, text.size) == 0;
}

/* With no exponent, plus sign or leading zero, which would make it a code. */
static bool is_plain_number(WeirText text)
{
    const char *at = text.data + (text.size && *text.data == '-'), *end = text.data + text.size;
    const char *point = memchr(at, '.', (size_t)(end - at));
    if (at == end || point == at || point == end - 1 ||
        (*at == '0' && at + 1 < end && at + 1 != point))
        return false;
    while (at < end && (g_ascii_isdigit(*at) || at == point))
        at++;
    return at == end;
}

static void append_scalar(WeirBuffer *json, WeirText text)
{
    if (is_plain_number(text) || text_is(text, "true") || text_is(text, "false"))
        weir_buffer_append(json, text.data, text.size);
    else
        weir_json_append_string(json, text.data, text.size);
}

static bool is_leaf(const Record *record, size_t index)
{
    return item_at(record, index)->end == index + 1;
}

/* An empty element is no empty text where its like hold only other elements. */
static bool is_null(const Item *item)
{
    return !has_text(item) && (item->is_nil || (item->node->has_elements && !item->node->has_text));
}

/* <tags type="array"> with elements of one name, as weir's writer and Rails mark a list. */
static bool is_marked_list(const Record *record, size_t index)
{
    const Item *item = item_at(record, index), *marker = item + 1;
    if (has_text(item) || !marker->node->is_attribute || !g_str_equal(marker->node->name, "type") ||
        !text_is(item_text(record, marker), "array"))
        return false;
    for (size_t child = index + 2; child < item->end; child = item_at(record, child)->end)
        if (item_at(record, child)->node != marker[1].node || marker[1].node->is_attribute)
            return false;
    return true;
}

static void append_item(Record *record, size_t index);

/* The item and its later siblings of the same name; none if `index` is 0. */
static void append_list(Record *record, size_t index)
{
    weir_buffer_append_string(&record->json, "[");
    for (; index; index = item_at(record, index)->next_same) {
        append_item(record, index);
        weir_buffer_append(&record->json, ",", item_at(record, index)->next_same != 0);
    }
    weir_buffer_append_string(&record->json, "]");
}

static bool is_list(Record *record, size_t index)
{
    return repeats_is_list(record->repeats, item_at(record, index)->node, &record->overturned);
}

static void append_member(Record *record, size_t index)
{
    if (is_list(record, index))
        append_list(record, index);
    else
        append_item(record, index);
}

static void append_object(Record *record, size_t index)
{
    WeirBuffer *json = &record->json;
    const Item *item = item_at(record, index);
    for (size_t child = index + 1; child < item->end; child = item_at(record, child)->end) {
        const char *name = item_at(record, child)->node->name;
        if (item_at(record, child)->is_repeat)
            continue;
        weir_buffer_append_string(json, child == index + 1 ? "{" : ",");
        weir_json_append_string(json, name, strlen(name));
        weir_buffer_append_string(json, ":");
        append_member(record, child);
    }
    if (has_text(item)) {
        weir_buffer_append_string(json, ",\"#text\":");
        append_scalar(json, item_text(record, item));
    }
    weir_buffer_append_string(json, "}");
}

static void append_item(Record *record, size_t index)
{
    const Item *item = item_at(record, index);
    /* Mixed content repeats its text at each level. The caller then fails. */
    if (record->json.size > LARGEST_RECORD)
        return;
    if (is_leaf(record, index) && is_null(item))
        weir_buffer_append_string(&record->json, "null");
    else if (is_leaf(record, index))
        append_scalar(&record->json, item_text(record, item));
    else if (is_marked_list(record, index))
        append_list(record, item->has_elements ? index + 2 : 0);
    else
        append_object(record, index);
}

static void add_cell(CellRows *rows, const char *name, WeirCell cell)
{
    cell_rows_add(rows, cell_rows_key(rows, (WeirText){name, strlen(name)}), cell);
}

static WeirCell text_cell(const Record *record, const Item *item, CellRows *rows)
{
    if (is_null(item))
        return (WeirCell){0};
    WeirText text = item_text(record, item);
    return cell_rows_copy(rows, text.size ? WEIR_CELL_BARE : WEIR_CELL_QUOTED, text);
}

static void add_member_cells(Record *record, size_t index, CellRows *rows)
{
    const Item *item = item_at(record, index);
    const Node *node = item->node;
    if (is_list(record, index) ||
        (!is_leaf(record, index) && (node->has_elements || !node->has_text))) {
        size_t start = record->json.size;
        append_member(record, index);
        WeirText json = {record->json.data + start, record->json.size - start};
        add_cell(rows, node->name, cell_rows_copy(rows, WEIR_CELL_NESTED, json));
        return;
    }
    /* Attributes on a value get columns of their own, so that the value keeps its type. */
    add_cell(rows, node->name, text_cell(record, item, rows));
    for (const Item *attribute = item + 1; attribute < item_at(record, item->end); attribute++) {
        g_autofree char *name = g_strconcat(node->name, ".", attribute->node->name, NULL);
        add_cell(rows, name, text_cell(record, attribute, rows));
    }
}

bool record_add_cells(Record *record, CellRows *rows, GError **error)
{
    const Item *row = item_at(record, 0);
    record->json.size = 0;
    for (size_t child = 1; child < row->end; child = item_at(record, child)->end)
        if (!item_at(record, child)->is_repeat)
            add_member_cells(record, child, rows);
    if (has_text(row))
        add_cell(rows, "value", text_cell(record, row, rows));
    return record->json.size <= LARGEST_RECORD || fail_as_too_large(error);
}
