/* Writing and walking the JSON text that nested values travel as. */
#ifndef WEIR_JSON_H
#define WEIR_JSON_H

#include <weir/batch.h>

/* Appends UTF-8 text as a JSON string, with its quotes. */
WEIR_API void weir_json_append_string(WeirBuffer *out, const char *text, size_t size);
/* Appends any value, NULLs and cells too. Decimals are numbers; binary (as base64), dates, times,
 * NaN and the infinities are strings. */
WEIR_API void weir_json_append_value(WeirBuffer *out, const WeirField *field,
                                     const WeirColumn *column, size_t row);
/* Appends a row as an object. Invalid UTF-8 in a cell is shown as \xNN. */
WEIR_API void weir_json_append_row(WeirBuffer *out, const WeirBatch *batch, size_t row);
/* A json column of every value so spelt. NULLs stay NULL. */
WEIR_API WeirColumn *weir_column_to_json(const WeirField *field, const WeirColumn *column);

/* Checks untrusted JSON and appends it without white space. On false, `out` is as it was. */
WEIR_API bool weir_json_append_compact(WeirBuffer *out, WeirText json);
/* Decodes the escapes in a string's inside into `out`, which may be the same address and needs as
 * many bytes. Returns the new size, or -1 for a bad escape or half a surrogate pair. */
WEIR_API ptrdiff_t weir_json_unescape(char *out, const char *inside, size_t size);

/* The rest take values of a json column, which are valid and compact, and check nothing. */

/* NULL, STRING, NUMBER, BOOL or NESTED. */
WEIR_API WeirCellKind weir_json_kind(WeirText value);
/* Steps through an array or object. Start with `rest` as the whole of it; each call gives the next
 * value and, in an object, its key as a JSON string. Returns false at the end. `key` may be NULL.
 */
WEIR_API bool weir_json_next(WeirText *rest, WeirText *key, WeirText *value);
/* The text of a JSON string. It points into the string or, if that has escapes, into `scratch`. */
WEIR_API WeirText weir_json_string(WeirText value, WeirBuffer *scratch);
/* The reverse of weir_json_append_value(), for a field of any type but cells. If the value is not
 * of that type, appends nothing and returns false. */
WEIR_API bool weir_column_append_json(WeirColumn *column, const WeirField *field, WeirText value);

#endif
