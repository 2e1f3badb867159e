/* The tree of the different paths in a document, built as it is parsed. */
#pragma once

#include "parser.h"

typedef struct Node Node;
typedef enum { FORM_UNKNOWN, FORM_SINGLE, FORM_LIST } NodeForm;

/* Every element, or attribute, at one path. */
struct Node {
    Node *parent;
    Node *first_child, *last_child, *next;
    char *local, *prefix, *uri;
    char *name; /* of its column or member; no sibling has the same */
    bool is_attribute;
    bool has_text;       /* an attribute, or text other than white space, somewhere */
    bool has_elements;   /* among its children */
    bool holds_values;   /* it or a descendant has text */
    size_t most;         /* the most times that it stood in one element */
    size_t count;        /* the times that it has stood in the latest one */
    uint64_t occurrence; /* numbers its latest element among all */
    uint64_t parent_occurrence;
    GHashTable *children; /* by identity; NULL if none */
    Node *guess;          /* the sibling that followed it last time */
    Node *previous_child; /* in its latest element */

    /* For the outline's user. */
    enum { ROLE_UNKNOWN, ROLE_ROW, ROLE_OTHER } role;
    size_t last_item;
    NodeForm form, *source_form;
};

typedef struct {
    Node *document; /* the root element's parent */
    Node *open;
    GPtrArray *nodes; /* parents before their children */
    GHashTable *names;
    uint64_t occurrences;
} Outline;

Outline *outline_new(void);
void outline_free(Outline *outline);
/* Readies it for the same document again. */
void outline_rewind(Outline *outline);

/* Notes an attribute of the open element, or an element, which is then the open one. */
Node *outline_enter(Outline *outline, const XmlName *name, bool is_attribute, GError **error);
void outline_leave(Outline *outline);
/* Notes text in the open element. Returns whether it is more than white space. */
bool outline_text(Outline *outline, WeirText text);

/* Such as /catalog/book */
char *node_path(const Node *node);
