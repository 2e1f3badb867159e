#include "evidence.h"

#include "field.h"
#include "plain_cell.h"
#include "text.h"

enum { AS_BOOL = 1 << 0, AS_NUMBER = 1 << 1, AS_MOMENT = 1 << 2 };

enum {
    SIGN_OF_NUMBER = 1 << 0, /* a number that is nothing else */
    SIGN_OF_CLOCK = 1 << 1,  /* a time alone */
    SIGN_OF_DATE = 1 << 2,
    SIGN_OF_TIMESTAMP = 1 << 3,
    SIGN_OF_ZONE = 1 << 4,
    SIGN_OF_NANOS = 1 << 5,
    SIGN_OF_SHORT_YEAR = 1 << 6,
    SIGN_OF_DOT_GROUPS = 1 << 7, /* were the decimal mark a comma */
};

enum { HABIT_POINT = 1 << 0, HABIT_COMMA = 1 << 1, HABIT_DOT_GROUPS = 1 << 2 };

void cell_evidence_init(CellEvidence *evidence, const CellRules *rules, const WeirField *wanted)
{
    *evidence = (CellEvidence){.rules = rules, .lenient = wanted != NULL};
    if (!wanted)
        evidence->readings = AS_BOOL | AS_NUMBER | AS_MOMENT;
    else if (type_is_number(wanted->type))
        evidence->readings = AS_NUMBER;
    else if (type_is_moment(wanted->type))
        evidence->readings = AS_MOMENT;
}

void cell_evidence_clear(CellEvidence *evidence)
{
    g_clear_pointer(&evidence->shape, shape_free);
}

static Shape *shape_of(CellEvidence *evidence)
{
    if (!evidence->shape)
        evidence->shape = shape_new();
    return evidence->shape;
}

static bool vote(Votes *votes, const bool suits[SPELLINGS], bool differs)
{
    if (suits[0] != suits[1])
        votes->only[suits[1]]++;
    votes->torn |= suits[0] && suits[1] && differs;
    return suits[0] || suits[1];
}

static bool is_one_of(WeirText text, const char *const *words)
{
    for (; *words; words++) {
        if (text.size == strlen(*words) && memcmp(text.data, *words, text.size) == 0)
            return true;
    }
    return false;
}

/* 007, +4930123456, 1E5 and the ordinal 3. would each lose something as a number. */
static bool is_code(const Number *number)
{
    const char *first = number->text.data;
    bool plus = *first == '+';
    first += plus || number->negative;
    if ((*first == '0' && number->integer_digits > 1) ||
        (number->has_point && !number->fraction_digits))
        return true;
    if (number->has_point)
        return false;
    return number->has_exponent ? g_ascii_isdigit(first[number->integer_digits + 1]) : plus;
}

static bool observe_spelt_number(CellEvidence *evidence, WeirText text)
{
    const char *separator = evidence->rules->decimal_separator;
    bool suits[SPELLINGS];
    for (NumberSpelling spelling = 0; spelling < SPELLINGS; spelling++) {
        SpeltNumber spelt;
        suits[spelling] = (!separator || (*separator == ',') == (spelling == DECIMAL_COMMA)) &&
                          spelling_read_number(text, spelling, &spelt) &&
                          (evidence->lenient || !is_code(&spelt.number));
        if (!suits[spelling])
            continue;
        number_range_add(&evidence->ranges[spelling], &spelt.number);
        if (spelling == DECIMAL_COMMA && memchr(text.data, '.', text.size))
            evidence->signs |= SIGN_OF_DOT_GROUPS;
        evidence->signs |= spelt.like_code && !separator ? 0 : SIGN_OF_NUMBER;
    }
    /* 1.234 is read as programs write it unless another cell objects, but 1,234 is in doubt. */
    return vote(&evidence->numbers, suits, memchr(text.data, ',', text.size) != NULL);
}

/* Whether it was a short number that needs no closer look. */
ALWAYS_INLINE bool observe_plain_number(CellEvidence *evidence, WeirText text, bool declared)
{
    PlainDecimal decimal;
    double nearest;
    if (!plain_decimal(text, &decimal) || !plain_decimal_to_double(decimal, &nearest))
        return false;
    NumberRange range = {
        (decimal.scale ? RANGE_FRACTION : 0) | (nearest < 0 ? RANGE_NEGATIVE : 0),
        text.data[decimal.negative] == '0' ? 0 : (int)decimal.integer_digits,
        (int)decimal.scale,
    };
    if (declared || !decimal.scale) {
        number_range_merge(&evidence->ranges[DECIMAL_COMMA], range);
    } else {
        bool may_be_grouped = decimal.scale == 3 && !evidence->numbers.only[DECIMAL_POINT];
        if (may_be_grouped || evidence->rules->decimal_separator)
            return false;
        evidence->numbers.only[DECIMAL_POINT] += decimal.scale != 3;
    }
    number_range_merge(&evidence->ranges[DECIMAL_POINT], range);
    evidence->signs |= SIGN_OF_NUMBER;
    return true;
}

static bool observe_number(CellEvidence *evidence, WeirCellKind kind, WeirText text)
{
    static const char *const specials[] = {"NaN",  "Infinity", "-Infinity", "nan", "inf",
                                           "-inf", "Inf",      "-Inf",      NULL};
    if (kind != WEIR_CELL_STRING && observe_plain_number(evidence, text, kind == WEIR_CELL_NUMBER))
        return true;
    if (kind == WEIR_CELL_NUMBER || is_one_of(text, specials)) {
        number_range_add_text(&evidence->ranges[DECIMAL_POINT], text);
        number_range_add_text(&evidence->ranges[DECIMAL_COMMA], text);
        evidence->signs |= kind == WEIR_CELL_STRING ? 0 : SIGN_OF_NUMBER;
        /* JSON has no NaN, so weir writes these three as strings. No other string is a number. */
        return kind != WEIR_CELL_STRING || text.data[0] == 'N' || text.size > 4;
    }
    return (kind != WEIR_CELL_STRING || evidence->lenient) && observe_spelt_number(evidence, text);
}

static unsigned signs_of(const Moment *moment)
{
    return (!moment->has_date  ? SIGN_OF_CLOCK
            : moment->has_time ? SIGN_OF_TIMESTAMP
                               : SIGN_OF_DATE) |
           (moment->zoned ? SIGN_OF_ZONE : 0) | (moment->nanos % 1000 ? SIGN_OF_NANOS : 0);
}

/* 24:00 is a duration, and 12345-01-02 a part number. */
static bool is_everyday(const Moment *moment, WeirText text)
{
    if (!moment->has_date)
        return moment->seconds < SECONDS_PER_DAY;
    return moment->days <= days_from_civil((CivilDate){9999, 12, 31}) || *text.data == '+';
}

static bool observe_moment(CellEvidence *evidence, WeirText text)
{
    const char *format = evidence->rules->date_format;
    Moment moments[SPELLINGS];
    DateReading first = spelling_read_moment(text, DAY_FIRST, format, &moments[DAY_FIRST]);
    DateReading second = DATE_UNREAD;
    if (first != DATE_CERTAIN) {
        second = spelling_read_moment(text, MONTH_FIRST, format, &moments[MONTH_FIRST]);
        bool suits[SPELLINGS] = {first != DATE_UNREAD, second != DATE_UNREAD};
        if (!vote(&evidence->dates, suits, first && second && moments[0].days != moments[1].days))
            return false;
    }
    const Moment *moment = &moments[first ? DAY_FIRST : MONTH_FIRST];
    evidence->signs |= signs_of(moment);
    evidence->signs |=
        first == DATE_SHORT_YEAR || second == DATE_SHORT_YEAR ? SIGN_OF_SHORT_YEAR : 0;
    evidence->farthest_day = MAX(evidence->farthest_day, ABS(moment->days));
    return is_everyday(moment, text);
}

static unsigned readings_of_kind(const CellEvidence *evidence, WeirCellKind kind)
{
    if (evidence->lenient)
        return evidence->readings;
    switch (kind) {
    case WEIR_CELL_BARE:
    case WEIR_CELL_QUOTED:
        return evidence->rules->infer ? AS_BOOL | AS_NUMBER | AS_MOMENT : 0;
    case WEIR_CELL_STRING:
        return evidence->rules->infer ? AS_NUMBER | AS_MOMENT : 0;
    case WEIR_CELL_NUMBER:
        return AS_NUMBER;
    case WEIR_CELL_BOOL:
        return AS_BOOL;
    default:
        return kind == WEIR_CELL_MOMENT ? AS_MOMENT : 0;
    }
}

static void observe_cell(CellEvidence *evidence, WeirCellKind kind, WeirText text)
{
    unsigned readings = evidence->readings & readings_of_kind(evidence, kind);
    if (KIND_BIT(kind) & UNTYPED_KINDS && readings) {
        text = spelling_trim(text);
        if (!text.size)
            return;
    }
    evidence->kinds |= KIND_BIT(kind);
    bool truth;
    if (readings & AS_BOOL && !plain_bool(text, &truth))
        readings &= ~AS_BOOL;
    if (readings & AS_NUMBER && !observe_number(evidence, kind, text))
        readings &= ~AS_NUMBER;
    if (readings & AS_MOMENT && !observe_moment(evidence, text))
        readings &= ~AS_MOMENT;
    if (!evidence->lenient)
        evidence->readings = readings;
}

/* Whether it was an ISO timestamp that needs no closer look. */
ALWAYS_INLINE bool observe_plain_timestamp(CellEvidence *evidence, WeirText text)
{
    int64_t micros, days;
    if (!(evidence->signs & SIGN_OF_TIMESTAMP) || evidence->rules->date_format ||
        !plain_timestamp(text, WEIR_MICROS, evidence->signs & SIGN_OF_ZONE, &micros) ||
        !plain_date(text.data, &days))
        return false;
    evidence->farthest_day = MAX(evidence->farthest_day, ABS(days));
    return true;
}

/* A short cut for a cell of a kind seen before, once one reading is left. */
ALWAYS_INLINE bool observe_more_of_the_same(CellEvidence *evidence, WeirCellKind kind,
                                            WeirText text)
{
    if (!(evidence->kinds & KIND_BIT(kind)))
        return false;
    if (evidence->readings == AS_NUMBER)
        return kind != WEIR_CELL_STRING &&
               observe_plain_number(evidence, text, kind == WEIR_CELL_NUMBER);
    return evidence->readings == AS_MOMENT && observe_plain_timestamp(evidence, text);
}

void cell_evidence_observe(CellEvidence *evidence, const char *data, const WeirCell *cells,
                           size_t count)
{
    for (size_t i = 0; i < count && evidence->readings; i++) {
        WeirCellKind kind = weir_cell_kind(cells[i]);
        WeirText text = {data + cells[i].offset, cells[i].tag >> 4};
        if (!cell_is_null(cells[i]) && !observe_more_of_the_same(evidence, kind, text))
            observe_cell(evidence, kind, text);
    }
    if (evidence->readings || evidence->lenient)
        return;
    unsigned kinds = 0;
    for (size_t i = 0; i < count; i++)
        kinds |= (unsigned)(cells[i].tag != WEIR_CELL_BARE) << weir_cell_kind(cells[i]);
    evidence->kinds |= kinds & ~KIND_BIT(WEIR_CELL_NULL);
    if (!evidence->rules->shapes || evidence->kinds != KIND_BIT(WEIR_CELL_NESTED))
        return;
    for (size_t i = 0; i < count; i++) {
        if (weir_cell_kind(cells[i]) == WEIR_CELL_NESTED)
            shape_observe(shape_of(evidence),
                          (WeirText){data + cells[i].offset, cells[i].tag >> 4});
    }
}

static void merge_votes(Votes *votes, Votes other)
{
    votes->only[0] += other.only[0];
    votes->only[1] += other.only[1];
    votes->torn |= other.torn;
}

void cell_evidence_merge(CellEvidence *evidence, const CellEvidence *other)
{
    evidence->kinds |= other->kinds;
    evidence->readings &= other->readings;
    evidence->signs |= other->signs;
    merge_votes(&evidence->numbers, other->numbers);
    merge_votes(&evidence->dates, other->dates);
    for (int i = 0; i < SPELLINGS; i++)
        number_range_merge(&evidence->ranges[i], other->ranges[i]);
    evidence->farthest_day = MAX(evidence->farthest_day, other->farthest_day);
    if (other->shape)
        shape_merge(shape_of(evidence), other->shape);
}

/* Without a wanted type, one cell against a spelling is enough to rule it out. */
static bool may_be(const CellEvidence *evidence, unsigned reading, const Votes *votes)
{
    return evidence->readings & reading &&
           (evidence->lenient || !votes->only[0] || !votes->only[1]);
}

static bool is_undecided(const Votes *votes)
{
    return votes->torn && votes->only[0] == votes->only[1];
}

unsigned cell_evidence_habits(const CellEvidence *evidence)
{
    const uint64_t *only = evidence->numbers.only;
    if (!may_be(evidence, AS_NUMBER, &evidence->numbers) || !(evidence->signs & SIGN_OF_NUMBER) ||
        !(evidence->kinds & UNTYPED_KINDS) || only[DECIMAL_POINT] == only[DECIMAL_COMMA])
        return 0;
    if (only[DECIMAL_POINT] > only[DECIMAL_COMMA])
        return HABIT_POINT;
    return HABIT_COMMA | (evidence->signs & SIGN_OF_DOT_GROUPS ? HABIT_DOT_GROUPS : 0);
}

/* Whether the column shows no spelling of its own, while the others all have decimal commas. */
static bool follows_commas(const CellEvidence *evidence)
{
    return (evidence->table_habits & (HABIT_POINT | HABIT_COMMA)) == HABIT_COMMA &&
           !evidence->rules->decimal_separator && !evidence->numbers.only[DECIMAL_POINT] &&
           !evidence->numbers.only[DECIMAL_COMMA];
}

/* A neighbour's 1,5 could be a list, so it raises a doubt; its 1.234,5 settles one. */
static bool numbers_in_doubt(const CellEvidence *evidence)
{
    if (!follows_commas(evidence))
        return is_undecided(&evidence->numbers);
    return !(evidence->table_habits & HABIT_DOT_GROUPS) &&
           (evidence->numbers.torn || evidence->signs & SIGN_OF_DOT_GROUPS);
}

static void judge_numbers(const CellEvidence *evidence, bool prefer_decimal, Verdict *verdict)
{
    NumberRange range = evidence->ranges[verdict->spelling];
    if (numbers_in_doubt(evidence))
        verdict->doubt = "its numbers could have thousands marks or decimal marks; say which with "
                         "--decimal-separator . or --decimal-separator ,";
    else
        verdict->field = number_range_field(range, prefer_decimal);
    if (verdict->field.type != WEIR_FLOAT64)
        verdict->extent.integer_digits = range.integer_digits;
}

static void judge_moments(const CellEvidence *evidence, Verdict *verdict)
{
    unsigned signs = evidence->signs;
    WeirField field = {.type = WEIR_DATE};
    if (signs & (SIGN_OF_CLOCK | SIGN_OF_TIMESTAMP)) {
        field.type = signs & SIGN_OF_CLOCK  ? WEIR_TIME
                     : signs & SIGN_OF_ZONE ? WEIR_TIMESTAMPTZ
                                            : WEIR_TIMESTAMP;
        field.unit = signs & SIGN_OF_NANOS ? WEIR_NANOS : WEIR_MICROS;
    }
    verdict->extent.farthest_day = evidence->farthest_day;
    bool mixed = signs & SIGN_OF_CLOCK && signs & (SIGN_OF_DATE | SIGN_OF_TIMESTAMP | SIGN_OF_ZONE);
    if (signs & SIGN_OF_SHORT_YEAR)
        verdict->doubt = "its dates have two-digit years; give their order with --date-format "
                         "dmy, mdy or ymd";
    else if (is_undecided(&evidence->dates))
        verdict->doubt = "its dates could be day/month or month/day; say which with --date-format "
                         "dmy or --date-format mdy";
    else if (!mixed && evidence->farthest_day <= INT32_MAX && field_holds(&field, verdict->extent))
        verdict->field = field;
}

static WeirField field_of_kinds(const CellEvidence *evidence)
{
    enum {
        JSON_KINDS =
            KIND_BIT(WEIR_CELL_STRING) | KIND_BIT(WEIR_CELL_NUMBER) | KIND_BIT(WEIR_CELL_BOOL)
    };
    unsigned kinds = evidence->kinds, scalars = kinds & JSON_KINDS;
    if (kinds & KIND_BIT(WEIR_CELL_BINARY))
        return (WeirField){.type = WEIR_BINARY};
    if (kinds == KIND_BIT(WEIR_CELL_NESTED) && evidence->shape)
        return shape_field(evidence->shape);
    bool json =
        kinds & KIND_BIT(WEIR_CELL_NESTED) || (scalars & (scalars - 1) && !(kinds & UNTYPED_KINDS));
    return (WeirField){.type = json && !(kinds & KIND_BIT(WEIR_CELL_TEXT)) ? WEIR_JSON : WEIR_TEXT};
}

Verdict cell_evidence_verdict(const CellEvidence *evidence, bool prefer_decimal)
{
    const char *separator = evidence->rules->decimal_separator;
    Verdict verdict = {
        .field = field_of_kinds(evidence),
        .spelling = separator ? *separator == ','
                              : follows_commas(evidence) ||
                                    evidence->numbers.only[1] > evidence->numbers.only[0],
        .order = evidence->dates.only[1] > evidence->dates.only[0],
    };
    if (!evidence->kinds)
        return verdict;
    /* Only the user's own date format can make a cell both a date and a number. */
    if (may_be(evidence, AS_MOMENT, &evidence->dates))
        judge_moments(evidence, &verdict);
    else if (may_be(evidence, AS_NUMBER, &evidence->numbers) && evidence->signs & SIGN_OF_NUMBER)
        judge_numbers(evidence, prefer_decimal, &verdict);
    else if (evidence->readings & AS_BOOL)
        verdict.field.type = WEIR_BOOL;
    return verdict;
}
