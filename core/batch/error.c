#include <errno.h>
#include <glib.h>
#include <stdarg.h>
#include <string.h>
#include <weir/base.h>

static GQuark domain(void)
{
    return g_quark_from_static_string("weir");
}

static void set_error(WeirError **error, WeirErrorKind kind, const char *cause, const char *format,
                      va_list arguments)
{
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    g_set_error(error, domain(), (int)kind, "%s%s%s", text, cause ? ": " : "", cause ? cause : "");
}

bool weir_fail(WeirError **error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, WEIR_ERROR_FATAL, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool weir_fail_as(WeirError **error, WeirErrorKind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_error(error, kind, NULL, format, arguments);
    va_end(arguments);
    return false;
}

bool weir_fail_errno(WeirError **error, const char *format, ...)
{
    int number = errno;
    WeirErrorKind kind = number == ENOENT  ? WEIR_ERROR_NOT_FOUND
                         : number == EPIPE ? WEIR_ERROR_CLOSED
                                           : WEIR_ERROR_FATAL;
    va_list arguments;
    va_start(arguments, format);
    set_error(error, kind, g_strerror(number), format, arguments);
    va_end(arguments);
    return false;
}

WeirErrorKind weir_error_kind(const WeirError *error)
{
    return error->domain == domain() ? (WeirErrorKind)error->code : WEIR_ERROR_FATAL;
}

const char *weir_error_message(const WeirError *error)
{
    return error->message;
}

void weir_error_free(WeirError *error)
{
    g_clear_error(&error);
}

enum { LONGEST_COMPARED = 64 };

/* Edits from one name to the other, where a swap of neighbours is one edit and case is free. */
static size_t edit_distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            if (!i || !j) {
                cost[i][j] = (uint8_t)(i + j);
                continue;
            }
            bool differs = g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]);
            int best = MIN(cost[i - 1][j - 1] + differs, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

const char *weir_nearest_name(const char *name, const char *const *candidates, size_t count)
{
    const char *nearest = NULL;
    size_t least = MAX(2, strlen(name) / 2) + 1;
    for (size_t i = 0; i < count; i++) {
        size_t distance = edit_distance(name, candidates[i]);
        if (distance < least && distance < MAX(strlen(name), strlen(candidates[i]))) {
            least = distance;
            nearest = candidates[i];
        }
    }
    return nearest;
}
