#include "utf8.h"

#include "wide.h"

#include <weir/cpu.h>
#include <weir/values.h>

bool utf8_is_valid_portable(const char *data, size_t size)
{
    size_t at = 0;
    while (size - at >= 8 && !(load_word(data + at) & each_byte(0x80)))
        at += 8;
    /* GLib stops at a NUL, which is valid here. */
    const char *stop;
    while (at < size && !g_utf8_validate_len(data + at, size - at, &stop)) {
        if (*stop)
            return false;
        at = (size_t)(stop - data) + 1;
    }
    return true;
}

bool weir_utf8_is_valid(const char *data, size_t size)
{
#ifdef __x86_64__
    if (size >= 32 && weir_has_avx2())
        return utf8_is_valid_avx2(data, size);
#endif
    return utf8_is_valid_portable(data, size);
}
