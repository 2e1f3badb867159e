/* The scanner, written once over primitives that the including file defines first:
 *
 *   KERNEL                   the attributes of every function
 *   find_string_stop(at)     the first quote, backslash or control character
 *   skip_digits(at)          the first byte that is no digit
 *   has_label(at, guess)     whether the text starts with the guess's label
 *   classify(at)             the ByteMasks of 64 bytes
 *   running_parity(bits)     each bit xored with all below it */

#define INLINE_KERNEL KERNEL inline __attribute__((always_inline))

INLINE_KERNEL const char *scan_string(JsonScan *scan, const char *at)
{
    for (at++;;) {
        at = find_string_stop(at);
        if (G_LIKELY(*at == '"'))
            return at + 1;
        if (*at != '\\')
            return json_scan_fail(scan, at, "expected a closing quote or an escape");
        at = json_scan_escape(scan, at);
        if (!at)
            return NULL;
    }
}

INLINE_KERNEL const char *scan_digits(JsonScan *scan, const char *at)
{
    const char *end = skip_digits(at);
    return G_LIKELY(end != at) ? end : json_scan_fail(scan, at, "expected a digit");
}

INLINE_KERNEL const char *scan_number(JsonScan *scan, const char *start)
{
    const char *digits = start + (*start == '-');
    const char *at = skip_digits(digits);
    if (G_UNLIKELY(at == digits))
        return json_scan_non_finite(scan, start);
    if (G_UNLIKELY((*digits == '0') & (at - digits > 1)))
        return json_scan_fail(scan, start, "expected a number without leading zeros");
    if (*at == '.') {
        at = scan_digits(scan, at + 1);
        if (!at)
            return NULL;
    }
    if (G_UNLIKELY((*at | 0x20) == 'e'))
        return scan_digits(scan, at + 1 + (at[1] == '+' || at[1] == '-'));
    return at;
}

/* Anything but a string, an object or an array. */
INLINE_KERNEL const char *scan_word(JsonScan *scan, const char *at, WeirCellKind *kind)
{
    *kind = WEIR_CELL_NUMBER;
    if (*at < 'a')
        return scan_number(scan, at);
    /* Booleans alternate at random, so they are told apart without a branch. */
    size_t is_false = *at == 'f';
    *kind = WEIR_CELL_BOOL;
    if (memcmp(at + is_false, &"truealse"[4 * is_false], 4) == 0)
        return at + 4 + is_false;
    *kind = WEIR_CELL_NULL;
    return memcmp(at, "null", 4) == 0 ? at + 4 : json_scan_fail(scan, at, "expected a value");
}

INLINE_KERNEL const char *scan_space(JsonScan *scan, const char *at)
{
    if (!json_is_space(*at))
        return at;
    scan->needs |= JSON_SPACES;
    /* One space, as Python writes after commas and colons, is the usual amount. */
    if (G_LIKELY(*at == ' ' && (uint8_t)at[1] > ' '))
        return at + 1;
    return json_skip_space(at, &scan->lines);
}

/* From a key's opening quote to the start of its value. Sets `key_end` to its closing quote. */
INLINE_KERNEL const char *scan_key(JsonScan *scan, const char *at, const char **key_end)
{
    if (*at != '"')
        return json_scan_fail(scan, at, "expected a key in double quotes");
    at = scan_string(scan, at);
    if (!at)
        return NULL;
    *key_end = at - 1;
    at = scan_space(scan, at);
    return *at == ':' ? scan_space(scan, at + 1) : json_scan_fail(scan, at, "expected `:`");
}

INLINE_KERNEL bool opens_container(char byte)
{
    return (byte | 0x20) == '{';
}

KERNEL const char *fail_after_member(JsonScan *scan, const char *at, char closer)
{
    return json_scan_fail(scan, at, closer == '}' ? "expected `,` or `}`" : "expected `,` or `]`");
}

KERNEL const char *scan_value(JsonScan *scan, const char *at)
{
    char closers[WEIR_MAX_NESTING];
    size_t depth = 0;
    for (;;) {
        WeirCellKind kind;
        const char *key_end;
        if (depth && closers[depth - 1] == '}' && !(at = scan_key(scan, at, &key_end)))
            return NULL;
        if (opens_container(*at)) {
            if (depth == WEIR_MAX_NESTING)
                return json_scan_fail(
                    scan, at,
                    "expected at most " G_STRINGIFY(WEIR_MAX_NESTING) " levels of nesting");
            closers[depth++] = (char)(*at + ('}' - '{'));
            at = scan_space(scan, at + 1);
            if (*at != closers[depth - 1])
                continue;
        } else {
            at = *at == '"' ? scan_string(scan, at) : scan_word(scan, at, &kind);
            if (!at)
                return NULL;
        }
        for (; depth && *(at = scan_space(scan, at)) != ','; depth--, at++)
            if (*at != closers[depth - 1])
                return fail_after_member(scan, at, closers[depth - 1]);
        if (!depth)
            return at;
        at = scan_space(scan, at + 1);
    }
}

INLINE_KERNEL const char *scan_cell(JsonScan *scan, const char *at, const char *base,
                                    WeirCell *cell)
{
    const char *end;
    WeirCellKind kind;
    size_t quote = 0;
    scan->needs = 0;
    if (*at == '"') {
        end = scan_string(scan, at);
        quote = 1;
        kind = WEIR_CELL_STRING;
        if (G_UNLIKELY(scan->needs)) {
            kind = (WeirCellKind)CELL_ESCAPED;
            scan->rewrites = true;
        }
    } else if (opens_container(*at)) {
        end = scan_value(scan, at);
        kind = scan->needs & JSON_NON_FINITE ? (WeirCellKind)CELL_NON_FINITE
               : scan->needs & JSON_SPACES   ? (WeirCellKind)CELL_SPACED
                                             : WEIR_CELL_NESTED;
        scan->rewrites |= kind != WEIR_CELL_NESTED;
    } else {
        end = scan_word(scan, at, &kind);
    }
    if (G_LIKELY(end))
        *cell = kind == WEIR_CELL_NULL
                    ? (WeirCell){0}
                    : weir_cell(kind, (size_t)(at - base) + quote, (size_t)(end - at) - 2 * quote);
    return end;
}

/* Reads what lies between two values of a row (or before the first), and makes it the guess for
 * the next row. At the row's end it leaves `key` NULL. */
KERNEL const char *scan_label(JsonScan *scan, const char *label, CellRows *rows, KeyGuess *guess,
                              size_t position, CellKey **key)
{
    int64_t lines = scan->lines;
    const char *at = scan_space(scan, position ? label : label + 1);
    *key = NULL;
    if (*at == '}')
        return at + 1;
    if (position && *at != ',')
        return fail_after_member(scan, at, '}');
    const char *quote = scan_space(scan, position ? at + 1 : at), *key_end;
    scan->needs = 0;
    at = scan_key(scan, quote, &key_end);
    if (!at)
        return NULL;
    bool stable;
    WeirText name = {quote + 1, (size_t)(key_end - quote - 1)};
    *key = json_scan_key(scan, rows, name, position, &stable);
    if (!*key)
        return NULL;
    if (stable && at - label <= KEY_LABEL_SIZE) {
        guess->key = *key;
        guess->size = (uint32_t)(at - label);
        guess->lines = (uint32_t)(scan->lines - lines);
        memcpy(guess->label, label, KEY_LABEL_SIZE);
    }
    return at;
}

/* Rows leave keys out more often than they reorder them, so the keys after the guess are tried
 * before a look-up. */
INLINE_KERNEL const KeyGuess *match_guess(const char *at, const KeyGuess *guess)
{
    enum { MOST_LEFT_OUT = 4 };
    for (int left_out = 0; guess->key; left_out++) {
        if (G_LIKELY(has_label(at, guess)))
            return guess;
        if (left_out == MOST_LEFT_OUT || *at == '}')
            break;
        guess = &guess->key->next;
    }
    return NULL;
}

KERNEL const char *scan_members(JsonScan *scan, const char *at, CellRows *rows, const char *base)
{
    KeyGuess *guess = &rows->first;
    for (size_t position = 0;; position++) {
        CellKey *key;
        const KeyGuess *match = match_guess(at, guess);
        if (G_LIKELY(match)) {
            key = match->key;
            scan->lines += match->lines;
            at = json_skip_space(at + match->size, &scan->lines);
        } else if (*at == '}') {
            return at + 1;
        } else {
            CellKey *found;
            at = scan_label(scan, at, rows, guess, position, &found);
            if (!at || !found)
                return at;
            key = found;
        }
        WeirCell cell;
        at = scan_cell(scan, at, base, &cell);
        if (G_UNLIKELY(!at))
            return NULL;
        cell_rows_add(rows, key, cell);
        guess = &key->next;
    }
}

KERNEL const char *scan_row(JsonScan *scan, const char *at, CellRows *rows, const char *base)
{
    if (G_LIKELY(*at == '{'))
        return scan_members(scan, at, rows, base);
    WeirCell cell;
    at = scan_cell(scan, at, base, &cell);
    if (at && weir_cell_kind(cell) != WEIR_CELL_NULL)
        cell_rows_add(rows, cell_rows_key(rows, (WeirText){"value", 5}), cell);
    return at;
}

/* The bytes that a backslash escapes, among the first `size` of a block. */
INLINE_KERNEL uint64_t find_escaped(JsonSearch *search, uint64_t backslashes, size_t size)
{
    uint64_t escaped = search->escaped;
    search->escaped = false;
    for (backslashes &= ~escaped; backslashes; backslashes &= backslashes - 1) {
        uint64_t next = (backslashes & -backslashes) << 1;
        search->escaped = (size_t)__builtin_ctzll(backslashes) + 1 == size;
        escaped |= next;
        backslashes &= ~next;
    }
    return escaped;
}

/* The bytes in strings, with their opening quotes, among the first `size` of a block. */
INLINE_KERNEL uint64_t find_strings(JsonSearch *search, ByteMasks masks, size_t size)
{
    uint64_t present = UINT64_MAX >> (64 - size);
    uint64_t quotes = masks.quotes & ~find_escaped(search, masks.backslashes & present, size);
    uint64_t strings = running_parity(quotes & present) ^ -(uint64_t)search->in_string;
    search->in_string = strings >> 63;
    return strings;
}

KERNEL char *compact_text(char *out, const char *at, const char *end)
{
    JsonSearch search = {0};
    while (at < end) {
        size_t size = MIN((size_t)(end - at), 64);
        ByteMasks masks = classify(at);
        uint64_t kept =
            (~masks.spaces | find_strings(&search, masks, size)) & UINT64_MAX >> (64 - size);
        for (uint64_t firsts = kept & ~(kept << 1), lasts = kept & ~(kept >> 1); firsts;
             firsts &= firsts - 1, lasts &= lasts - 1) {
            int first = __builtin_ctzll(firsts);
            memcpy(out, at + first, 64);
            out += __builtin_ctzll(lasts) - first + 1;
        }
        at += size;
    }
    return out;
}

/* Goes through one block's brackets and the commas at depth 0. Returns where to stop, or NULL. */
INLINE_KERNEL const char *search_block(JsonSearch *search, const char *at, ByteMasks masks,
                                       uint64_t ahead)
{
    for (;;) {
        uint64_t marks = (masks.opens | masks.closes | (search->depth ? 0 : masks.commas)) & ahead;
        if (!marks)
            return NULL;
        uint64_t bit = marks & -marks;
        const char *mark = at + __builtin_ctzll(marks);
        if (bit & masks.commas) {
            if (search->stop_at_comma)
                return mark;
            search->commas++;
            search->last_comma = mark;
        } else {
            search->depth += bit & masks.opens ? 1 : -1;
            if (search->depth < 0)
                return mark;
        }
        ahead &= -(bit << 1);
    }
}

KERNEL const char *search_text(JsonSearch *state, const char *at, const char *end)
{
    JsonSearch search = *state;
    const char *stop = NULL;
    while (!stop && at < end) {
        size_t size = MIN((size_t)(end - at), 64);
        uint64_t present = UINT64_MAX >> (64 - size);
        ByteMasks masks = classify(at);
        uint64_t strings = find_strings(&search, masks, size);
        uint64_t breaks = masks.newlines & strings & present;
        stop = search_block(&search, at, masks, ~strings & present & ((breaks & -breaks) - 1));
        if (G_UNLIKELY(breaks) && !stop)
            stop = at + __builtin_ctzll(breaks);
        at += size;
    }
    *state = search;
    return stop;
}
