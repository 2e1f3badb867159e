#include "values/function.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

typedef struct {
    WeirBuffer source;
    uint32_t options;
    pcre2_code *code;
    pcre2_match_data *match;
    WeirBuffer replacement;
} Pattern;

static void free_pattern(void *data)
{
    Pattern *pattern = data;
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    weir_buffer_clear(&pattern->source);
    weir_buffer_clear(&pattern->replacement);
    g_free(pattern);
}

static bool fail_pattern(Call *call, WeirText source, int code)
{
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof message);
    return weir_fail(call->error, "the regular expression '%.*s' failed: %s", (int)source.size,
                     source.data, message);
}

/* The last pattern is kept, since it seldom changes from row to row. */
static Pattern *compile(Call *call, WeirText source, uint32_t options)
{
    Pattern *pattern = call->cache;
    if (pattern && pattern->options == options && pattern->source.size == source.size &&
        memcmp(pattern->source.data, source.data, source.size) == 0)
        return pattern;
    int failure;
    PCRE2_SIZE offset;
    pcre2_code *code =
        pcre2_compile((PCRE2_SPTR)source.data, source.size,
                      options | PCRE2_UTF | PCRE2_NEVER_BACKSLASH_C, &failure, &offset, NULL);
    if (!code) {
        fail_pattern(call, source, failure);
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
    g_clear_pointer(&call->cache, free_pattern);
    call->free_cache = free_pattern;
    call->cache = pattern = g_new(Pattern, 1);
    *pattern = (Pattern){.options = options,
                         .code = code,
                         .match = pcre2_match_data_create_from_pattern(code, NULL)};
    weir_buffer_append(&pattern->source, source.data, source.size);
    return pattern;
}

/* Sets the count of groups that matched, or 0. */
static Pattern *match(Call *call, WeirText source, WeirText text, int *groups)
{
    Pattern *pattern = compile(call, source, 0);
    if (!pattern)
        return NULL;
    int found = 0;
    /* Compiled code has a small stack; the interpreter has the heap. */
    for (uint32_t options = 0; !found || found == PCRE2_ERROR_JIT_STACKLIMIT;
         options = PCRE2_NO_JIT)
        found = pcre2_match(pattern->code, (PCRE2_SPTR)text.data, text.size, 0, options,
                            pattern->match, NULL);
    *groups = MAX(found, 0);
    return found >= PCRE2_ERROR_NOMATCH || fail_pattern(call, source, found) ? pattern : NULL;
}

static bool regexp(Call *call, const Value *arguments, Value *result)
{
    int groups = 0;
    bool done = match(call, arguments[0].text, arguments[1].text, &groups);
    *result = integer_value(groups > 0);
    return done;
}

static bool regexp_extract(Call *call, const Value *arguments, Value *result)
{
    int groups;
    Pattern *pattern = match(call, arguments[1].text, arguments[0].text, &groups);
    if (!pattern)
        return false;
    int64_t last = pcre2_get_ovector_count(pattern->match) - 1;
    int64_t group = call->expr->count > 2 ? arguments[2].integer : MIN(last, 1);
    if (group < 0 || group > last)
        return call_fail_value(call, 2, &arguments[2], "the regular expression has no group ", "");
    const PCRE2_SIZE *range = pcre2_get_ovector_pointer(pattern->match) + 2 * group;
    *result = group < groups && range[0] < range[1]
                  ? text_value(arguments[0].text.data + range[0], range[1] - range[0])
                  : text_value("", 0);
    return true;
}

/* Both \1 and $1 name a group. A backslash makes the next one, or a dollar, plain. */
static void translate_replacement(WeirText text, WeirBuffer *out)
{
    out->size = 0;
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i], next = i + 1 < text.size ? text.data[i + 1] : '\0';
        if ((c == '\\' || c == '$') && g_ascii_isdigit(next)) {
            weir_buffer_append(out, (char[]){'$', '{', text.data[++i], '}'}, 4);
            continue;
        }
        if (c == '\\' && (next == '\\' || next == '$'))
            c = text.data[++i];
        weir_buffer_append(out, (char[]){c, c}, c == '$' ? 2 : 1);
    }
}

static bool regexp_replace(Call *call, const Value *arguments, Value *result)
{
    WeirText text = arguments[0].text;
    WeirText flags = call->expr->count > 3 ? arguments[3].text : (WeirText){"g", 1};
    for (size_t i = 0; i < flags.size; i++) {
        if (flags.data[i] != 'g' && flags.data[i] != 'i')
            return call_fail_value(call, 3, &arguments[3], "regexp_replace has flags g and i, not ",
                                   "");
    }
    Pattern *pattern =
        compile(call, arguments[1].text, memchr(flags.data, 'i', flags.size) ? PCRE2_CASELESS : 0);
    if (!pattern)
        return false;
    translate_replacement(arguments[2].text, &pattern->replacement);
    uint32_t options = PCRE2_SUBSTITUTE_OVERFLOW_LENGTH | PCRE2_SUBSTITUTE_UNSET_EMPTY |
                       (memchr(flags.data, 'g', flags.size) ? PCRE2_SUBSTITUTE_GLOBAL : 0);
    PCRE2_SIZE size = text.size + 64;
    int done = PCRE2_ERROR_NOMEMORY;
    for (int attempt = 0; attempt < 3 && done < 0 && size < WEIR_MAX_CELL_SIZE; attempt++) {
        char *out = weir_buffer_reserve(&call->scratch, size);
        size = call->scratch.capacity;
        done = pcre2_substitute(pattern->code, (PCRE2_SPTR)text.data, text.size, 0,
                                options | (done == PCRE2_ERROR_JIT_STACKLIMIT ? PCRE2_NO_JIT : 0),
                                pattern->match, NULL,
                                (PCRE2_SPTR)weir_buffer_string(&pattern->replacement),
                                pattern->replacement.size, (PCRE2_UCHAR *)out, &size);
        size = done >= 0 || done == PCRE2_ERROR_NOMEMORY ? size : 0;
    }
    *result = text_value(call->scratch.data, size);
    return done >= 0 || fail_pattern(call, arguments[1].text, done);
}

const Function function_regexp = {regexp};
const Function function_regexp_extract = {regexp_extract};
const Function function_regexp_replace = {regexp_replace};
