/* Spelling the values of fixed-width types. */
#pragma once

#include <weir/values.h>

/* Writes one value that is not NULL into WEIR_FORMAT_SIZE bytes, and returns its length. */
size_t format_value(char *out, const WeirField *field, const WeirColumn *column, size_t row);
/* All of them, as a column of WEIR_TEXT or of WEIR_JSON. */
WeirColumn *format_column(const WeirField *field, const WeirColumn *column, WeirType as);
