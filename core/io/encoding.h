/* Tells which encoding text is in, and turns it into UTF-8. */
#pragma once

#include <glib.h>
#include <weir/base.h>

#define UTF8_NAME "UTF-8"
#define UTF8_MARK "\xEF\xBB\xBF"

bool text_is_ascii(WeirText text);
/* UTF-16 or UTF-32, from a byte order mark or the places of zeros; NULL for anything else. */
const char *encoding_of_wide_text(WeirText head);
/* Whether ASCII text has other bytes in this encoding, so that it cannot be cut before decoding. */
bool encoding_is_wide(const char *name);
/* For text that is not all ASCII, and may end in mid-character. UTF-8 with a few broken bytes is
 * still UTF-8. The name lasts as long as the process. */
const char *encoding_guess(WeirText text);
/* UTF8_NAME for any spelling of it, else the lasting name; NULL if iconv does not know it. */
const char *encoding_check(const char *name, GError **error);
/* Appends the text as UTF-8. A byte that means nothing in the encoding is written as 0xFF, which
 * is never UTF-8, and the result is false. */
bool encoding_convert(const char *name, WeirText text, WeirBuffer *out);
