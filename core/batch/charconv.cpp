#include "charconv.h"

#include <charconv>

namespace
{
template <typename Float> size_t format(char *out, Float value, bool scientific)
{
    auto notation = scientific ? std::chars_format::scientific : std::chars_format::fixed;
    return std::to_chars(out, out + 32, value, notation).ptr - out;
}

template <typename Float> bool parse(const char *text, size_t size, Float *value)
{
    const char *end = text + size;
    auto result = std::from_chars(text + (size > 0 && *text == '+'), end, *value);
    return result.ec == std::errc() && result.ptr == end;
}
} // namespace

size_t charconv_format_double(char *out, double value, bool scientific)
{
    return format(out, value, scientific);
}

size_t charconv_format_float(char *out, float value, bool scientific)
{
    return format(out, value, scientific);
}

size_t charconv_format_digits(char *out, double value, int digits)
{
    char *end = out + digits + 8;
    return std::to_chars(out, end, value, std::chars_format::scientific, digits - 1).ptr - out;
}

bool charconv_parse_double(const char *text, size_t size, double *value)
{
    return parse(text, size, value);
}

bool charconv_parse_float(const char *text, size_t size, float *value)
{
    return parse(text, size, value);
}
