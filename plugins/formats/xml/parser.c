#include "parser.h"

#include <libxml/entities.h>
#include <libxml/parser.h>

enum {
    /* Entities may add this much, and this many times the text read so far. */
    FREE_EXPANSION = 1 << 20,
    EXPANSION_RATIO = 10,
    REFERENCE_COST = 16,
    FEED_SIZE = 64 << 10,
};

struct XmlParser {
    const XmlHandlers *handlers;
    void *data;
    xmlParserCtxt *context;
    xmlDoc *declared; /* holds the entities */
    size_t fed, expanded, depth;
    int64_t leading_lines;
    bool has_root;
    GError *failure;
};

static int64_t current_line(const XmlParser *parser)
{
    return parser->leading_lines + parser->context->inputTab[0]->line;
}

/* libxml2 is left to run on to the end of what it was fed: stopping it frees text that it may be
 * using. With a failure set, no handler is called and no entity is found. */
static void check(XmlParser *parser, bool succeeded)
{
    if (!succeeded)
        g_prefix_error(&parser->failure, "line %" G_GINT64_FORMAT ": ", current_line(parser));
}

static bool expand(XmlParser *parser, size_t size)
{
    parser->expanded += size + REFERENCE_COST;
    return parser->expanded <= FREE_EXPANSION + EXPANSION_RATIO * parser->fed ||
           weir_fail(&parser->failure,
                     "the DTD's entities and defaults expand to more than %d MiB plus %d times the "
                     "file's size",
                     FREE_EXPANSION >> 20, EXPANSION_RATIO);
}

static XmlName name_of(const xmlChar *local, const xmlChar *prefix, const xmlChar *uri)
{
    return (XmlName){(const char *)local, (const char *)prefix, (const char *)uri};
}

static void on_start(void *self, const xmlChar *local, const xmlChar *prefix, const xmlChar *uri,
                     G_GNUC_UNUSED int namespace_count, G_GNUC_UNUSED const xmlChar **namespaces,
                     int attribute_count, int defaulted, const xmlChar **attributes)
{
    XmlParser *parser = self;
    if (parser->failure)
        return;
    XmlName name = name_of(local, prefix, uri);
    parser->has_root = true;
    bool going =
        ++parser->depth > XML_DEEPEST
            ? weir_fail(&parser->failure, "more than %d levels of nesting", XML_DEEPEST)
            : parser->handlers->start(parser->data, &name, current_line(parser), &parser->failure);
    for (int i = 0; going && i < attribute_count; i++, attributes += 5) {
        name = name_of(attributes[0], attributes[1], attributes[2]);
        WeirText value = {(const char *)attributes[3], (size_t)(attributes[4] - attributes[3])};
        going = (i < attribute_count - defaulted || expand(parser, value.size)) &&
                parser->handlers->attribute(parser->data, &name, value, &parser->failure);
    }
    check(parser, going);
}

static void on_end(void *self, G_GNUC_UNUSED const xmlChar *local,
                   G_GNUC_UNUSED const xmlChar *prefix, G_GNUC_UNUSED const xmlChar *uri)
{
    XmlParser *parser = self;
    parser->depth--;
    if (!parser->failure)
        check(parser, parser->handlers->end(parser->data, &parser->failure));
}

static void pass_text(XmlParser *parser, const xmlChar *text, int size, bool is_cdata)
{
    WeirText piece = {(const char *)text, (size_t)size};
    if (!parser->failure && parser->depth)
        check(parser, parser->handlers->text(parser->data, piece, is_cdata, &parser->failure));
}

static void on_text(void *self, const xmlChar *text, int size)
{
    pass_text(self, text, size, false);
}

static void on_cdata(void *self, const xmlChar *text, int size)
{
    pass_text(self, text, size, true);
}

/* NOLINTNEXTLINE(readability-non-const-parameter): the signature is libxml2's */
static void on_entity(void *self, const xmlChar *name, int type,
                      G_GNUC_UNUSED const xmlChar *public_id,
                      G_GNUC_UNUSED const xmlChar *system_id, xmlChar *content)
{
    XmlParser *parser = self;
    if (parser->failure)
        return;
    if (type != XML_INTERNAL_GENERAL_ENTITY && type != XML_INTERNAL_PARAMETER_ENTITY)
        check(parser, weir_fail(&parser->failure,
                                "the entity %s is external, and weir fetches nothing that a "
                                "document names",
                                name));
    else if (!xmlGetPredefinedEntity(name))
        xmlAddDocEntity(parser->declared, name, type, NULL, NULL, content);
}

static xmlEntity *charge_for(XmlParser *parser, xmlEntity *entity)
{
    if (!entity || parser->failure)
        return NULL;
    check(parser, expand(parser, (size_t)entity->length));
    return parser->failure ? NULL : entity;
}

static xmlEntity *find_entity(void *self, const xmlChar *name)
{
    XmlParser *parser = self;
    return charge_for(parser, xmlGetDocEntity(parser->declared, name));
}

static xmlEntity *find_parameter_entity(void *self, const xmlChar *name)
{
    XmlParser *parser = self;
    return charge_for(parser, xmlGetParameterEntity(parser->declared, name));
}

static const char *describe(const XmlParser *parser, const xmlError *problem)
{
    bool has_ended = parser->has_root && !parser->depth;
    if (problem->code == XML_ERR_DOCUMENT_END)
        return has_ended ? "more follows the root element" : "the document ends too soon";
    if (problem->code == XML_ERR_ENTITY_LOOP)
        return "entities refer to themselves, or expand to too much";
    return problem->message ? problem->message : "not well-formed";
}

/* An entity that only an external DTD declares is no error to libxml2, but its text would be lost.
 * A prefix that nothing declares does no harm. */
static void on_error(void *self, xmlError *problem)
{
    XmlParser *parser = self;
    bool loses_text = problem->code == XML_WAR_UNDECLARED_ENTITY;
    if (parser->failure ||
        (problem->level != XML_ERR_FATAL && !loses_text && problem->code != XML_ERR_NO_MEMORY))
        return;
    g_autofree char *message = g_utf8_make_valid(describe(parser, problem), -1);
    check(parser, weir_fail(&parser->failure, "invalid XML: %s%s",
                            g_strchomp(g_strdelimit(message, "\n", ' ')),
                            loses_text ? " (an external DTD is never read)" : ""));
}

XmlParser *xml_parser_new(const XmlHandlers *handlers, void *data)
{
    static gsize ready;
    if (g_once_init_enter(&ready)) {
        xmlInitParser();
        g_once_init_leave(&ready, 1);
    }
    xmlSAXHandler callbacks = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .cdataBlock = on_cdata,
        .entityDecl = on_entity,
        .getEntity = find_entity,
        .getParameterEntity = find_parameter_entity,
        .serror = (xmlStructuredErrorFunc)on_error,
    };
    XmlParser *parser = g_new0(XmlParser, 1);
    parser->handlers = handlers;
    parser->data = data;
    parser->declared = xmlNewDoc(NULL);
    xmlCreateIntSubset(parser->declared, NULL, NULL, NULL);
    parser->context = xmlCreatePushParserCtxt(&callbacks, parser, NULL, 0, NULL);
    xmlCtxtUseOptions(parser->context, XML_PARSE_NOENT | XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
    return parser;
}

void xml_parser_free(XmlParser *parser)
{
    xmlFreeDoc(parser->context->myDoc);
    xmlFreeParserCtxt(parser->context);
    xmlFreeDoc(parser->declared);
    g_clear_error(&parser->failure);
    g_free(parser);
}

bool xml_parser_feed(XmlParser *parser, WeirText text, bool last, GError **error)
{
    /* Templates leave blank lines before the declaration, where XML allows none. */
    for (; !parser->fed && text.size && g_ascii_isspace(*text.data); text.data++, text.size--)
        parser->leading_lines += *text.data == '\n';
    while (!parser->failure && text.size) {
        size_t size = MIN(text.size, FEED_SIZE);
        parser->fed += size;
        xmlParseChunk(parser->context, text.data, (int)size, false);
        text = (WeirText){text.data + size, text.size - size};
    }
    if (!parser->failure && last && parser->fed)
        xmlParseChunk(parser->context, NULL, 0, true);
    if (!parser->failure && (!parser->context->wellFormed || (last && parser->depth)))
        check(parser, weir_fail(&parser->failure, "invalid XML"));
    if (parser->failure)
        g_propagate_error(error, g_error_copy(parser->failure));
    return !parser->failure;
}
