/* Tables for people to read: on a terminal, in Markdown and in HTML. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

extern const WeirWriterClass table_writer, markdown_writer, html_writer;

/* Appends UTF-8 text so that it shows as itself, and does nothing else. */
typedef void (*Escape)(WeirBuffer *out, WeirText text);

void escape_for_terminal(WeirBuffer *out, WeirText text);
void escape_for_markdown(WeirBuffer *out, WeirText text);
void escape_for_html(WeirBuffer *out, WeirText text);

/* A text column of the values, escaped. NULLs stay NULL. */
WeirColumn *escape_column(const WeirField *field, const WeirColumn *column, Escape escape);
/* A text column with a row for each field's name, escaped. */
WeirColumn *escape_names(const WeirSchema *schema, Escape escape);
