/* The XML replies of cloud services, reduced to the text of their innermost elements. */
#ifndef WEIR_COMMON_HTTP_XML_H
#define WEIR_COMMON_HTTP_XML_H

#include "http.h"

typedef struct {
    GHashTable *fields; /* element name to text, for the elements outside any record */
    GPtrArray *records; /* such a table for each record */
} XmlReply;

/* The outermost element must be `root`; each element named `record` is one. Both may be NULL. */
XmlReply *xml_reply_parse(WeirText text, const char *root, const char *record, WeirError **error);
/* As http_call(), and parses the body so. */
XmlReply *http_call_xml(HttpClient *client, const HttpRequest *request, const char *root,
                        const char *record, WeirError **error);
void xml_reply_free(XmlReply *reply);
/* NULL if the element is missing or empty. */
const char *xml_field(GHashTable *fields, const char *name);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XmlReply, xml_reply_free)

#endif
