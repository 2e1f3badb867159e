#include "range.h"

#include <string.h>

static bool read_corner(const char **at, uint32_t *column, int64_t *row)
{
    *at += **at == '$';
    *column = read_column_letters(at);
    *at += **at == '$';
    WeirText digits = {*at, strspn(*at, "0123456789")};
    *at += digits.size;
    if (digits.size && (!weir_parse_int64(digits, row) || !*row))
        return false;
    return (*column || digits.size) && *column <= SHEET_MOST_COLUMNS;
}

bool range_parse(const char *text, Range *range, GError **error)
{
    *range = (Range){0};
    const char *at = text;
    bool valid = read_corner(&at, &range->left, &range->top);
    if (valid && *at == ':') {
        at++;
        valid = read_corner(&at, &range->right, &range->bottom);
    }
    if (!valid || *at || (range->right && range->right < range->left) ||
        (range->bottom && range->bottom < range->top))
        return weir_fail(error, "--range takes cells such as B3:F20, B3:F, B3 or B:F, not '%s'",
                         text);
    return true;
}

const char *column_letters(uint32_t column, char out[4])
{
    size_t size = 0;
    for (uint32_t rest = column + 1; rest && size < 3; rest = (rest - 1) / 26)
        out[size++] = (char)('A' + (rest - 1) % 26);
    out[size] = '\0';
    return g_strreverse(out);
}
