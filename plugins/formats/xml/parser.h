/* libxml2's streaming parser, made safe for untrusted files: it loads nothing from outside the
 * document, and bounds what entities expand to. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct {
    const char *local;
    const char *prefix; /* or NULL */
    const char *uri;    /* or NULL */
} XmlName;

/* A handler stops the parse by failing. An element's attributes follow its start. */
typedef struct {
    bool (*start)(void *data, const XmlName *name, int64_t line, GError **error);
    bool (*attribute)(void *data, const XmlName *name, WeirText value, GError **error);
    bool (*text)(void *data, WeirText text, bool is_cdata, GError **error);
    bool (*end)(void *data, GError **error);
} XmlHandlers;

/* Repeated elements add a level when they become JSON. */
enum { XML_DEEPEST = WEIR_MAX_NESTING / 2 };

typedef struct XmlParser XmlParser;

XmlParser *xml_parser_new(const XmlHandlers *handlers, void *data);
void xml_parser_free(XmlParser *parser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlParser, xml_parser_free)
/* Takes UTF-8, whatever the declaration says. Errors name their line. */
bool xml_parser_feed(XmlParser *parser, WeirText text, bool last, GError **error);
