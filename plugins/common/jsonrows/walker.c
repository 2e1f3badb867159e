#include "walker.h"

#include "scan.h"

enum {
    /* So much of {"key": [...] is held to see whether another key follows. */
    LONGEST_UNSETTLED = 16 << 20,
    LONGEST_KEY_LIST = 200,
};

typedef enum {
    AT_DOCUMENT,
    AT_FIRST_MEMBER, /* of a container on the path */
    AT_MEMBER,
    AT_VALUE, /* one that is on the path */
    IN_OTHER_VALUE,
    IN_ROWS, /* at a comma in a list of rows */
    AFTER_VALUE,
} Place;

typedef struct {
    char closer;
    int64_t position;
} Level;

struct JsonWalker {
    const char *row_path;
    char **steps; /* NULL without a row path */
    Level *levels;
    size_t depth;
    size_t row_depth; /* in this document */
    Place place;
    JsonSearch other_value;
    bool found;
    GString *keys; /* for messages: those met at `keys_depth`, the deepest that the path reached */
    size_t keys_depth;
    WeirBuffer scratch;
    int64_t lines; /* before this text */
    int64_t rows;
    JsonFailure *_Atomic failure;

    char *start, *at, *end;
    bool last;
};

/* Each step returns whether to go on: false when it needs more text, and after a failure. */

static void blank_until(JsonWalker *walker, const char *end)
{
    size_t size = (size_t)(end - walker->at);
    char *bytes = walker->at;
    for (size_t i = 0; i < size; i++)
        bytes[i] = bytes[i] == '\n' ? '\n' : ' ';
    walker->at += size;
}

static void keep_until(JsonWalker *walker, const char *end)
{
    walker->at += end - walker->at;
}

/* Takes the message. */
static bool fail(JsonWalker *walker, const char *where, char *message)
{
    JsonFailure *failure = g_new(JsonFailure, 1);
    failure->message = message;
    failure->line = walker->lines + json_count_lines(walker->start, where) + 1;
    failure->rows_before = walker->rows;
    walker->failure = failure;
    return false;
}

static bool fail_scan(JsonWalker *walker, const JsonScan *scan)
{
    const char *where = scan->stop;
    while (where >= walker->end && where > walker->at && json_is_space(where[-1]))
        where--;
    return fail(walker, where, json_scan_message(scan, walker->at, walker->end));
}

static bool fail_at(JsonWalker *walker, const char *where, const char *problem)
{
    return fail_scan(walker, &(JsonScan){.stop = where, .problem = problem});
}

/* The value has no proper end, or what follows it is wrong. Validating it tells which. */
static bool fail_in_value(JsonWalker *walker, const char *value, const char *problem_after)
{
    JsonScan scan = {0};
    *walker->end = '\0';
    const char *after = json_scanner()->value(&scan, json_skip_space_until(value, walker->end));
    return after ? fail_at(walker, json_skip_space_until(after, walker->end), problem_after)
                 : fail_scan(walker, &scan);
}

static bool holds_only_objects(const char *list, const char *close)
{
    const char *at = json_skip_space_until(list + 1, close);
    while (at < close) {
        if (*at != '{')
            return false;
        at = json_scanner()->search(&(JsonSearch){.stop_at_comma = true}, at, close);
        at = at ? json_skip_space_until(at + 1, close) : close;
    }
    return true;
}

const char *json_wrapped_list(const char *object, const char *end)
{
    const char *at = object, *list = NULL;
    for (const char *token = "{\":["; *token; token++) {
        if (*at != *token)
            return NULL;
        list = at;
        at = *token == '"' ? json_value_end(at, end) : at + 1;
        at = at ? json_skip_space_until(at, end) : end;
        if (at == end)
            return end;
    }
    return *at == '{' || *at == ']' ? list : NULL;
}

/* Sets the depth of the rows in a document that has no row path. */
static bool settle_wrapper(JsonWalker *walker)
{
    walker->row_depth = 0;
    const char *list = json_wrapped_list(walker->at, walker->end);
    if (!list)
        return true;
    bool can_wait = !walker->last && walker->end - walker->at < LONGEST_UNSETTLED;
    if (list == walker->end)
        return !can_wait;
    const char *close = json_scanner()->search(&(JsonSearch){0}, list + 1, walker->end);
    const char *after = close ? json_skip_space_until(close + 1, walker->end) : walker->end;
    if (after == walker->end && can_wait)
        return false;
    walker->row_depth = after == walker->end || *close == '\n' ||
                        (*after == '}' && holds_only_objects(list, close));
    return true;
}

static bool start_document(JsonWalker *walker)
{
    if (!walker->steps && !settle_wrapper(walker))
        return false;
    walker->found = false;
    walker->keys_depth = 0;
    g_string_truncate(walker->keys, 0);
    walker->place = AT_VALUE;
    return true;
}

static bool end_document(JsonWalker *walker)
{
    walker->place = AT_DOCUMENT;
    return walker->found ||
           fail(walker, walker->at,
                g_strdup_printf("the document has nothing at --row-path %s%s%s", walker->row_path,
                                walker->keys->len ? "; the keys there are " : "",
                                walker->keys->str));
}

static bool end_value(JsonWalker *walker)
{
    walker->place = AFTER_VALUE;
    return walker->depth || end_document(walker);
}

/* Starts at the bracket, or at a comma. */
static bool pass_rows(JsonWalker *walker)
{
    JsonSearch search = {0};
    const char *first = walker->at + 1;
    const char *close = json_scanner()->search(&search, first, walker->end);
    walker->rows += search.commas;
    if (close && *close == ']') {
        walker->rows += *walker->at == ',' || json_skip_space_until(first, close) < close;
        keep_until(walker, close + 1);
        return end_value(walker);
    }
    if (search.last_comma) {
        keep_until(walker, search.last_comma);
        walker->place = IN_ROWS;
    }
    return (close || walker->last) && fail_in_value(walker, walker->at + 1, "expected `,` or `]`");
}

/* The end of the value here, or NULL if the step cannot go on. */
static const char *find_value_end(JsonWalker *walker)
{
    if (strchr(",:]}", *walker->at)) {
        fail_at(walker, walker->at, "expected a value");
        return NULL;
    }
    const char *end = json_value_end(walker->at, walker->end);
    if (end)
        return end;
    bool is_word = !strchr("\"[{", *walker->at);
    if (is_word)
        return walker->last ? walker->end : NULL;
    const char *stop = json_scanner()->search(&(JsonSearch){0}, walker->at, walker->end);
    if (stop || walker->last)
        fail_in_value(walker, walker->at, "expected the end of a value");
    return NULL;
}

static bool enter_value(JsonWalker *walker)
{
    char first = *walker->at;
    bool holds_rows = walker->depth == walker->row_depth;
    walker->found |= holds_rows;
    if (holds_rows && first == '[')
        return pass_rows(walker);
    if (!holds_rows && (first == '[' || first == '{')) {
        walker->levels[walker->depth++] = (Level){first == '[' ? ']' : '}', 0};
        walker->found |= walker->steps && g_str_equal(walker->steps[walker->depth - 1], "*");
        blank_until(walker, walker->at + 1);
        walker->place = AT_FIRST_MEMBER;
        return true;
    }
    const char *end = find_value_end(walker);
    if (!end)
        return false;
    bool is_null = end - walker->at == 4 && memcmp(walker->at, "null", 4) == 0;
    if (holds_rows && !is_null) {
        walker->rows++;
        keep_until(walker, end);
    } else {
        blank_until(walker, end);
    }
    return end_value(walker);
}

static void note_key(JsonWalker *walker, WeirText key)
{
    if (walker->depth > walker->keys_depth) {
        walker->keys_depth = walker->depth;
        g_string_truncate(walker->keys, 0);
    }
    if (walker->depth == walker->keys_depth && walker->keys->len + key.size < LONGEST_KEY_LIST) {
        g_string_append(walker->keys, walker->keys->len ? ", " : "");
        g_string_append_len(walker->keys, key.data, (gssize)key.size);
    }
}

static bool key_is(JsonWalker *walker, WeirText key, const char *name)
{
    char *plain = weir_buffer_reserve(&walker->scratch, key.size);
    ptrdiff_t size = weir_json_unescape(plain, key.data + 1, key.size - 2);
    return size == (ptrdiff_t)strlen(name) && memcmp(plain, name, (size_t)size) == 0;
}

/* Passes a key and its colon. */
static bool pass_key(JsonWalker *walker, const char *step, bool *matches)
{
    if (*walker->at != '"')
        return fail_at(walker, walker->at, "expected a key in double quotes");
    const char *key_end = find_value_end(walker);
    if (!key_end)
        return false;
    const char *colon = json_skip_space_until(key_end, walker->end);
    if (colon == walker->end && !walker->last)
        return false;
    if (colon == walker->end || *colon != ':')
        return fail_at(walker, colon, "expected `:`");
    WeirText key = {walker->at, (size_t)(key_end - walker->at)};
    *matches = key_is(walker, key, step);
    note_key(walker, key);
    blank_until(walker, colon + 1);
    return true;
}

static bool enter_member(JsonWalker *walker)
{
    Level *level = &walker->levels[walker->depth - 1];
    if (walker->place == AT_FIRST_MEMBER && *walker->at == level->closer) {
        walker->place = AFTER_VALUE;
        return true;
    }
    const char *step = walker->steps ? walker->steps[walker->depth - 1] : "*";
    bool matches = false;
    if (level->closer == ']') {
        int64_t position;
        matches = weir_parse_int64((WeirText){step, strlen(step)}, &position) &&
                  position == level->position++;
    } else if (!pass_key(walker, step, &matches)) {
        return false;
    }
    walker->place = matches || g_str_equal(step, "*") ? AT_VALUE : IN_OTHER_VALUE;
    walker->other_value = (JsonSearch){.stop_at_comma = true};
    return true;
}

static bool pass_other_value(JsonWalker *walker)
{
    const char *stop = json_scanner()->search(&walker->other_value, walker->at, walker->end);
    if (stop && *stop == '\n')
        return fail_at(walker, stop, "expected a closing quote");
    blank_until(walker, stop ? stop : walker->end);
    if (stop)
        walker->place = AFTER_VALUE;
    return true;
}

static bool leave_member(JsonWalker *walker)
{
    char closer = walker->levels[walker->depth - 1].closer, found = *walker->at;
    if (found != ',' && found != closer)
        return fail_at(walker, walker->at,
                       closer == '}' ? "expected `,` or `}`" : "expected `,` or `]`");
    if (found == ',' && !walker->steps)
        return fail(
            walker, walker->at,
            g_strdup_printf("the long list under %s was read as the rows, but another key "
                            "follows it; --row-path with the list's key reads just the list",
                            walker->keys->str));
    blank_until(walker, walker->at + 1);
    if (found == closer) {
        walker->depth--;
        return end_value(walker);
    }
    walker->place = AT_MEMBER;
    return true;
}

static bool step(JsonWalker *walker)
{
    if (walker->place != IN_OTHER_VALUE)
        keep_until(walker, json_skip_space_until(walker->at, walker->end));
    if (walker->at == walker->end)
        return walker->last && walker->place != AT_DOCUMENT &&
               fail_at(walker, walker->end, "expected the rest of the document");
    switch (walker->place) {
    case AT_DOCUMENT:
        return start_document(walker);
    case AT_VALUE:
        return enter_value(walker);
    case IN_OTHER_VALUE:
        return pass_other_value(walker);
    case IN_ROWS:
        return pass_rows(walker);
    case AFTER_VALUE:
        return leave_member(walker);
    default:
        return enter_member(walker);
    }
}

WeirCut json_walker_cut(void *self, WeirText text, bool last)
{
    JsonWalker *walker = self;
    int64_t rows_before = walker->rows;
    walker->start = walker->at = (char *)text.data;
    walker->end = walker->start + text.size;
    walker->last = last;
    while (!walker->failure && step(walker))
        continue;
    if (walker->failure)
        blank_until(walker, walker->end);
    int64_t lines = json_count_lines(walker->start, walker->at);
    walker->lines += lines;
    return (WeirCut){(size_t)(walker->at - walker->start), lines, walker->rows - rows_before};
}

const JsonFailure *json_walker_failure(const JsonWalker *walker)
{
    return walker->failure;
}

JsonWalker *json_walker_new(const char *row_path)
{
    JsonWalker *walker = g_new0(JsonWalker, 1);
    walker->row_path = row_path;
    walker->steps = row_path ? row_path_steps(row_path) : NULL;
    walker->row_depth = row_path ? g_strv_length(walker->steps) : 0;
    walker->levels = g_new(Level, walker->row_depth + 1);
    walker->keys = g_string_new(NULL);
    return walker;
}

void json_walker_restart(JsonWalker *walker)
{
    JsonFailure *failure = walker->failure;
    if (failure) {
        g_free(failure->message);
        g_free(failure);
        walker->failure = NULL;
    }
    walker->place = AT_DOCUMENT;
    walker->depth = 0;
    walker->lines = walker->rows = 0;
}

void json_walker_free(JsonWalker *walker)
{
    json_walker_restart(walker);
    g_strfreev(walker->steps);
    g_free(walker->levels);
    g_string_free(walker->keys, true);
    weir_buffer_clear(&walker->scratch);
    g_free(walker);
}
