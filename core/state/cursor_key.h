/* The values of a cursor column, in one type that orders them rightly. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <weir/autoptr.h>

/* Sets the type for a column, or returns false if it takes values to tell and `column` has none.
 * Text that spells timestamps is ordered as timestamps. `column` may be NULL. */
bool cursor_key_choose(WeirField *key, const WeirField *field, const WeirColumn *column);
WeirColumn *cursor_key_convert(const WeirField *key, const WeirField *field,
                               const WeirColumn *column, GError **error);
/* A column of the one value. */
WeirColumn *cursor_key_parse(const WeirField *key, const char *text, GError **error);
json_t *cursor_key_text(const WeirField *key, const WeirColumn *value);
/* The value less the lookback, which may be NULL; no lower than the type allows. */
WeirColumn *cursor_key_step_back(const WeirField *key, const WeirColumn *value,
                                 const char *lookback, GError **error);
/* The text of a value or cell that is not NULL, in `scratch` if need be; false for NULL. */
bool value_text(const WeirField *field, const WeirColumn *column, size_t row, WeirBuffer *scratch,
                WeirText *text);
