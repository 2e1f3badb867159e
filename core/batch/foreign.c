#include <glib.h>
#include <math.h>
#include <string.h>
#include <weir/foreign.h>
#include <weir/values.h>

/* Long division takes time in the square of the size. */
#define MAX_WIDE_BYTES 4096
#define MAX_WIDE_SCALE 10000
#define BILLION 1000000000u

float weir_float_from_half(uint16_t bits)
{
    int exponent = bits >> 10 & 0x1F;
    int fraction = bits & 0x3FF;
    float magnitude;
    if (exponent == 0x1F)
        magnitude = fraction ? NAN : INFINITY;
    else if (exponent == 0)
        magnitude = ldexpf((float)fraction, -24);
    else
        magnitude = ldexpf((float)(fraction | 0x400), exponent - 25);
    return bits & 0x8000 ? -magnitude : magnitude;
}

bool weir_int128_from_big_endian(WeirText bytes, WeirInt128 *value)
{
    const uint8_t *data = (const uint8_t *)bytes.data;
    *value = bytes.size && data[0] & 0x80 ? -1 : 0;
    for (size_t i = 0; i < bytes.size; i++) {
        int64_t top = (int64_t)(*value >> 119);
        if (top != 0 && top != -1)
            return false;
        *value = *value * 256 + data[i];
    }
    return true;
}

static void negate(uint8_t *bytes, size_t size)
{
    unsigned carry = 1;
    for (size_t i = size; i-- > 0; carry >>= 8) {
        carry += (uint8_t)~bytes[i];
        bytes[i] = (uint8_t)carry;
    }
}

/* Writes the digits lowest first, and none for zero. Consumes the magnitude. */
static size_t reversed_digits(uint8_t *magnitude, size_t size, char *digits)
{
    size_t count = 0;
    for (size_t top = 0; top < size;) {
        uint64_t rest = 0;
        for (size_t i = top; i < size; i++) {
            rest = rest << 8 | magnitude[i];
            magnitude[i] = (uint8_t)(rest / BILLION);
            rest %= BILLION;
        }
        while (top < size && !magnitude[top])
            top++;
        for (int i = 0; i < 9 && (rest || top < size); i++, rest /= 10)
            digits[count++] = (char)('0' + rest % 10);
    }
    return count;
}

bool weir_append_wide_decimal(WeirBuffer *out, WeirText bytes, int scale)
{
    if (bytes.size > MAX_WIDE_BYTES || scale > MAX_WIDE_SCALE || scale < -MAX_WIDE_SCALE)
        return false;
    uint8_t magnitude[MAX_WIDE_BYTES];
    char digits[MAX_WIDE_BYTES * 3];
    if (bytes.size)
        memcpy(magnitude, bytes.data, bytes.size);
    bool negative = bytes.size && magnitude[0] & 0x80;
    if (negative)
        negate(magnitude, bytes.size);
    int count = (int)reversed_digits(magnitude, bytes.size, digits);
    if (!count)
        scale = MAX(scale, 0);

    char *start = weir_buffer_reserve(out, (size_t)count + (size_t)ABS(scale) + 3);
    char *end = start;
    if (negative)
        *end++ = '-';
    for (int place = MAX(count - 1, scale); place >= MIN(scale, 0); place--) {
        if (place == scale - 1)
            *end++ = '.';
        *end++ = (char)(place >= 0 && place < count ? digits[place] : '0');
    }
    out->size += (size_t)(end - start);
    return true;
}

void weir_append_interval(WeirBuffer *out, int64_t months, int64_t days, int64_t nanoseconds)
{
    char *start = weir_buffer_reserve(out, (size_t)3 * WEIR_FORMAT_SIZE);
    char *end = start;
    *end++ = 'P';
    if (months) {
        end += weir_format_int64(end, months);
        *end++ = 'M';
    }
    if (days) {
        end += weir_format_int64(end, days);
        *end++ = 'D';
    }
    if (nanoseconds || (!months && !days)) {
        *end++ = 'T';
        end += weir_format_decimal(end, nanoseconds, WEIR_NANOS);
        while (end[-1] == '0')
            end--;
        end -= end[-1] == '.';
        *end++ = 'S';
    }
    out->size += (size_t)(end - start);
}

/* Valid as a whole, with no value starting inside a character. */
bool weir_column_is_utf8(const WeirColumn *column)
{
    const int32_t *offsets = column->values;
    size_t size = (size_t)offsets[column->length];
    if (!size)
        return true;
    bool split = false;
    for (size_t row = 0; row < column->length && (size_t)offsets[row] < size; row++)
        split |= (column->data.data[offsets[row]] & 0xC0) == 0x80;
    return !split && weir_utf8_is_valid(column->data.data, size);
}
