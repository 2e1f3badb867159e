/* The C++ library's float conversions, which are exact and several times faster than libc's. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The fewest digits that read back as the value. `out` has room for 32 bytes. */
size_t charconv_format_double(char *out, double value, bool scientific);
size_t charconv_format_float(char *out, float value, bool scientific);
/* Scientific notation with so many significant digits. `out` has room for `digits` + 8 bytes. */
size_t charconv_format_digits(char *out, double value, int digits);
/* False unless the whole text is a number within the type's range. */
bool charconv_parse_double(const char *text, size_t size, double *value);
bool charconv_parse_float(const char *text, size_t size, float *value);

#ifdef __cplusplus
}
#endif
