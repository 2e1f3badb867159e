/* Pulls the tags of a workbook's XML parts. A sheet is mostly tags, and a general parser alone
 * takes longer over it than this whole reader does. It reads no DTD, and drops name prefixes. */
#pragma once

#include "part.h"

#include <string.h>
#include <weir/source.h>

enum { MOST_ATTRIBUTES = 32 };

typedef struct {
    WeirText name, value; /* the value is still escaped, and has its closing quote after it */
} Attribute;

typedef struct {
    Part *part;
    WeirBuffer window; /* ends in a NUL, past its size */
    size_t at;
    bool ended;

    /* The last tag, valid until the next call. */
    WeirText name;
    bool closing; /* </name> */
    bool empty;   /* <name/> */
    size_t attribute_count;
    Attribute attributes[MOST_ATTRIBUTES];
} Markup;

bool markup_open(Markup *markup, zip_t *package, const char *name, GError **error);
void markup_clear(Markup *markup);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Markup, markup_clear)

/* Moves to the next tag. If `text` is not NULL, appends the text before it. */
WeirStep markup_next(Markup *markup, WeirBuffer *text, GError **error);
/* The same, inside an element: the part's end is an error. */
bool markup_next_inside(Markup *markup, WeirBuffer *text, GError **error);
/* After an <si> or <is> tag: appends its text, and moves to its end. */
bool markup_read_string(Markup *markup, WeirBuffer *out, GError **error);
/* A new string, or NULL if the tag has no such attribute. */
char *markup_attribute(const Markup *markup, const char *name);

/* Decodes, from `start` on, the _xHHHH_ that stands for a character which XML cannot hold. */
void markup_decode_characters(WeirBuffer *text, size_t start);
/* The code of such an escape at the start of the text, or -1. */
int32_t markup_escaped_character(WeirText text);

static inline bool text_is(WeirText text, const char *word)
{
    return text.size == strlen(word) && !memcmp(text.data, word, strlen(word));
}

static inline bool markup_opens(const Markup *markup, const char *name)
{
    return !markup->closing && text_is(markup->name, name);
}

/* True for <name/> too. */
static inline bool markup_closes(const Markup *markup, const char *name)
{
    return (markup->closing || markup->empty) && text_is(markup->name, name);
}
