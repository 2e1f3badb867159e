#include "xml.h"

#include <string.h>
#include <weir/schema.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct {
    XmlReply *reply;
    const char *root, *record;
    GHashTable *fields; /* those being filled */
    GString *text;
    int depth;
    bool innermost;
} Walk;

static GHashTable *new_fields(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
}

static void on_start(G_GNUC_UNUSED GMarkupParseContext *parser, const char *name,
                     G_GNUC_UNUSED const char **attributes, G_GNUC_UNUSED const char **values,
                     void *data, GError **error)
{
    Walk *walk = data;
    if (!walk->depth && walk->root && !g_str_equal(name, walk->root))
        weir_fail(error, "it is not a <%s>", walk->root);
    else if (++walk->depth > WEIR_MAX_NESTING)
        weir_fail(error, "it is nested too deeply");
    if (!g_strcmp0(name, walk->record)) {
        walk->fields = new_fields();
        g_ptr_array_add(walk->reply->records, walk->fields);
    }
    walk->innermost = true;
    g_string_truncate(walk->text, 0);
}

static void on_end(G_GNUC_UNUSED GMarkupParseContext *parser, const char *name, void *data,
                   G_GNUC_UNUSED GError **error)
{
    Walk *walk = data;
    if (walk->innermost && walk->text->len)
        g_hash_table_insert(walk->fields, g_strdup(name), g_strdup(walk->text->str));
    if (!g_strcmp0(name, walk->record))
        walk->fields = walk->reply->fields;
    walk->innermost = false;
    walk->depth--;
}

static void on_text(G_GNUC_UNUSED GMarkupParseContext *parser, const char *text, gsize size,
                    void *data, G_GNUC_UNUSED GError **error)
{
    g_string_append_len(((Walk *)data)->text, text, (gssize)size);
}

XmlReply *xml_reply_parse(WeirText text, const char *root, const char *record, WeirError **error)
{
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (text.size >= mark && !memcmp(text.data, BYTE_ORDER_MARK, mark))
        text = (WeirText){text.data + mark, text.size - mark};
    g_autoptr(XmlReply) reply = g_new(XmlReply, 1);
    reply->fields = new_fields();
    reply->records = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);

    static const GMarkupParser callbacks = {on_start, on_end, on_text};
    g_autoptr(GString) content = g_string_new(NULL);
    Walk walk = {reply, root, record, reply->fields, content};
    g_autoptr(GMarkupParseContext) parser =
        g_markup_parse_context_new(&callbacks, G_MARKUP_TREAT_CDATA_AS_TEXT, &walk, NULL);
    if (g_markup_parse_context_parse(parser, text.size ? text.data : "", (gssize)text.size, NULL) &&
        g_markup_parse_context_end_parse(parser, NULL))
        return g_steal_pointer(&reply);
    /* GLib's own message would quote the reply, which may hold credentials. */
    weir_fail(error, "the server's reply is not the XML document <%s>; is the endpoint right?",
              root ? root : "");
    return NULL;
}

XmlReply *http_call_xml(HttpClient *client, const HttpRequest *request, const char *root,
                        const char *record, WeirError **error)
{
    g_autoptr(HttpResponse) response = http_call(client, request, error);
    return response ? xml_reply_parse(http_body(response), root, record, error) : NULL;
}

void xml_reply_free(XmlReply *reply)
{
    g_hash_table_unref(reply->fields);
    g_ptr_array_unref(reply->records);
    g_free(reply);
}

const char *xml_field(GHashTable *fields, const char *name)
{
    return g_hash_table_lookup(fields, name);
}
