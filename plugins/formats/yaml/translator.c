#include "translator.h"

#include "scalars.h"

/* Aliases may add this much, and this many times the YAML read so far. */
enum { FREE_EXPANSION = 8 << 20, EXPANSION_RATIO = 100 };

/* An open sequence or mapping. */
typedef struct {
    bool is_mapping;
    bool has_members;
    enum { AT_KEY, AT_VALUE, AT_MERGED_VALUE } place;
    size_t first_key;  /* in the translator's `keys` */
    WeirBuffer merged; /* the mappings that << named, each with a NUL after it */
    char *anchor;
    WeirBuffer held; /* its JSON, if it has an anchor or is to be merged */
    WeirBuffer *out; /* `held`, or wherever its parent goes */
} Collection;

struct Translator {
    WeirBuffer *json;
    size_t line; /* that `json` has reached, from 0 */
    Collection open[WEIR_MAX_NESTING];
    size_t depth;
    WeirBuffer keys;     /* of the open mappings, as JSON strings with a NUL after each */
    GHashTable *anchors; /* name to JSON */
    size_t anchored_bytes;
    size_t expanded_bytes;
    WeirBuffer scalar;
};

Translator *translator_new(WeirBuffer *json)
{
    Translator *translator = g_new0(Translator, 1);
    translator->json = json;
    translator->anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return translator;
}

static void collection_clear(Collection *collection)
{
    weir_buffer_clear(&collection->merged);
    weir_buffer_clear(&collection->held);
    g_free(collection->anchor);
}

void translator_free(Translator *translator)
{
    while (translator->depth)
        collection_clear(&translator->open[--translator->depth]);
    weir_buffer_clear(&translator->keys);
    weir_buffer_clear(&translator->scalar);
    g_hash_table_unref(translator->anchors);
    g_free(translator);
}

static Collection *innermost(Translator *translator)
{
    return translator->depth ? &translator->open[translator->depth - 1] : NULL;
}

static WeirBuffer *destination(Translator *translator)
{
    return translator->depth ? innermost(translator)->out : translator->json;
}

static void start_member(Collection *collection)
{
    weir_buffer_append(collection->out, ",", collection->has_members);
    collection->has_members = true;
}

/* What comes before a value that is no key. */
static void start_value(Translator *translator, const yaml_event_t *event)
{
    Collection *parent = innermost(translator);
    if (parent && parent->is_mapping && event->type != YAML_MAPPING_START_EVENT)
        return;
    if (parent && !parent->is_mapping)
        start_member(parent);
    if (destination(translator) == translator->json)
        for (; translator->line < event->start_mark.line; translator->line++)
            weir_buffer_append_string(translator->json, "\n");
}

static bool keep_anchor(Translator *translator, const void *name, WeirText json, GError **error)
{
    if (!name)
        return true;
    translator->anchored_bytes += json.size;
    g_hash_table_insert(translator->anchors, g_strdup(name), g_strndup(json.data, json.size));
    return translator->anchored_bytes <= YAML_MOST_HELD ||
           weir_fail(error, "the document's anchors hold more than %d MiB", YAML_MOST_HELD >> 20);
}

static bool add_merged(Collection *mapping, WeirText json, GError **error)
{
    bool is_list = *json.data == '[';
    WeirText source = json;
    while (!is_list || weir_json_next(&json, NULL, &source)) {
        if (*source.data != '{')
            return weir_fail(error, "<< takes a mapping or a list of mappings");
        weir_buffer_append(&mapping->merged, source.data, source.size);
        weir_buffer_append(&mapping->merged, "", 1);
        if (!is_list)
            break;
    }
    return true;
}

/* Ends a value, adding whatever of its JSON has been held back. */
static bool end_value(Translator *translator, WeirText json, GError **error)
{
    Collection *parent = innermost(translator);
    bool is_merged = parent && parent->place == AT_MERGED_VALUE;
    if (parent)
        parent->place = AT_KEY;
    if (is_merged)
        return add_merged(parent, json, error);
    WeirBuffer *out = destination(translator);
    weir_buffer_append(out, json.data, json.size);
    weir_buffer_append(out, " ", !parent);
    return out == translator->json || out->size <= YAML_MOST_HELD ||
           weir_fail(error, "a value with an anchor holds more than %d MiB", YAML_MOST_HELD >> 20);
}

static bool expects_key(Translator *translator)
{
    Collection *parent = innermost(translator);
    return parent && parent->is_mapping && parent->place == AT_KEY;
}

static bool refuse_key(GError **error)
{
    return weir_fail(error, "a key is itself a list or a mapping, which no column can be named by");
}

static void add_key(Translator *translator, WeirText text)
{
    Collection *mapping = innermost(translator);
    WeirBuffer *keys = &translator->keys;
    size_t start = keys->size;
    weir_json_append_string(keys, text.data, text.size);
    start_member(mapping);
    weir_buffer_append(mapping->out, keys->data + start, keys->size - start);
    weir_buffer_append_string(mapping->out, ":");
    weir_buffer_append(keys, "", 1);
    mapping->place = AT_VALUE;
}

static WeirText scalar_as_json(Translator *translator, const yaml_event_t *event, WeirText text)
{
    static const char *const typed_tags[] = {YAML_NULL_TAG, YAML_BOOL_TAG, YAML_INT_TAG,
                                             YAML_FLOAT_TAG, NULL};
    const char *tag = (const char *)event->data.scalar.tag;
    WeirBuffer *json = &translator->scalar;
    json->size = 0;
    if (tag ? g_strv_contains(typed_tags, tag)
            : event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE) {
        scalar_append_as_json(json, text);
    } else if (tag && tag[0] == '!' && tag[1]) {
        /* An application's own tag, such as !Ref, is part of what the value says. */
        g_autoptr(GString) tagged = g_string_append_c(g_string_new(tag), ' ');
        g_string_append_len(tagged, text.data, (gssize)text.size);
        weir_json_append_string(json, tagged->str, tagged->len - !text.size);
    } else {
        weir_json_append_string(json, text.data, text.size);
    }
    return (WeirText){json->data, json->size};
}

static bool add_scalar(Translator *translator, const yaml_event_t *event, GError **error)
{
    WeirText text = {(const char *)event->data.scalar.value, event->data.scalar.length};
    bool is_plain = event->data.scalar.plain_implicit;
    const void *anchor = event->data.scalar.anchor;
    if (expects_key(translator)) {
        if (is_plain && g_str_equal(text.data, "<<"))
            innermost(translator)->place = AT_MERGED_VALUE;
        else
            add_key(translator, text);
        return !anchor ||
               keep_anchor(translator, anchor, scalar_as_json(translator, event, text), error);
    }
    bool is_empty_document = !translator->depth && is_plain && !text.size;
    if (is_empty_document)
        return true;
    WeirText json = scalar_as_json(translator, event, text);
    start_value(translator, event);
    return keep_anchor(translator, anchor, json, error) && end_value(translator, json, error);
}

static bool add_alias(Translator *translator, const yaml_event_t *event, GError **error)
{
    const char *name = (const char *)event->data.alias.anchor;
    const char *anchored = g_hash_table_lookup(translator->anchors, name);
    if (!anchored)
        return weir_fail(error, "*%s names no anchor that has ended before it", name);
    WeirText json = {anchored, strlen(anchored)};
    translator->expanded_bytes += json.size;
    if (translator->expanded_bytes > FREE_EXPANSION + EXPANSION_RATIO * event->end_mark.index)
        return weir_fail(error, "aliases expand to more than %d MiB plus %d times the file's size",
                         FREE_EXPANSION >> 20, EXPANSION_RATIO);
    if (!expects_key(translator)) {
        start_value(translator, event);
        return end_value(translator, json, error);
    }
    if (*anchored == '{' || *anchored == '[')
        return refuse_key(error);
    add_key(translator, *anchored == '"' ? weir_json_string(json, &translator->scalar) : json);
    return true;
}

static bool open_collection(Translator *translator, const yaml_event_t *event, GError **error)
{
    if (expects_key(translator))
        return refuse_key(error);
    if (translator->depth == WEIR_MAX_NESTING)
        return weir_fail(error, "more than %d levels of nesting", WEIR_MAX_NESTING);
    start_value(translator, event);
    bool is_mapping = event->type == YAML_MAPPING_START_EVENT;
    const void *anchor =
        is_mapping ? event->data.mapping_start.anchor : event->data.sequence_start.anchor;
    bool is_held = anchor || (translator->depth && innermost(translator)->place == AT_MERGED_VALUE);
    Collection *collection = &translator->open[translator->depth];
    *collection = (Collection){
        .is_mapping = is_mapping,
        .first_key = translator->keys.size,
        .anchor = g_strdup(anchor),
        .out = is_held ? &collection->held : destination(translator),
    };
    translator->depth++;
    weir_buffer_append_string(collection->out, is_mapping ? "{" : "[");
    return true;
}

/* A mapping's own keys win over merged ones, and earlier merged ones over later. */
static void append_merged_members(Collection *mapping, const WeirBuffer *keys)
{
    g_autoptr(GHashTable) taken = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t at = mapping->first_key; at < keys->size; at += strlen(keys->data + at) + 1)
        g_hash_table_add(taken, g_strdup(keys->data + at));
    for (size_t at = 0; at < mapping->merged.size;) {
        WeirText source = {mapping->merged.data + at, strlen(mapping->merged.data + at)};
        at += source.size + 1;
        for (WeirText key, value; weir_json_next(&source, &key, &value);) {
            if (!g_hash_table_add(taken, g_strndup(key.data, key.size)))
                continue;
            start_member(mapping);
            weir_buffer_append(mapping->out, key.data, key.size + 1 + value.size);
        }
    }
}

static bool close_collection(Translator *translator, GError **error)
{
    Collection *collection = &translator->open[--translator->depth];
    if (collection->merged.size)
        append_merged_members(collection, &translator->keys);
    translator->keys.size = collection->first_key;
    weir_buffer_append_string(collection->out, collection->is_mapping ? "}" : "]");
    WeirText held = {collection->held.data, collection->held.size};
    bool done = keep_anchor(translator, collection->anchor, held, error) &&
                end_value(translator, held, error);
    collection_clear(collection);
    return done;
}

bool translator_add(Translator *translator, const yaml_event_t *event, GError **error)
{
    switch (event->type) {
    case YAML_SCALAR_EVENT:
        return add_scalar(translator, event, error);
    case YAML_ALIAS_EVENT:
        return add_alias(translator, event, error);
    case YAML_SEQUENCE_START_EVENT:
    case YAML_MAPPING_START_EVENT:
        return open_collection(translator, event, error);
    case YAML_SEQUENCE_END_EVENT:
    case YAML_MAPPING_END_EVENT:
        return close_collection(translator, error);
    case YAML_DOCUMENT_END_EVENT:
        g_hash_table_remove_all(translator->anchors);
        translator->anchored_bytes = 0;
        return true;
    default:
        return true;
    }
}
