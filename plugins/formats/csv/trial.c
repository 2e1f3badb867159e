#include "trial.h"

#include "record.h"

#include <string.h>

/* Rarer in ordinary text first, which breaks ties. */
static const char *const delimiters[] = {"\t", "\x01", "\x1f", ";", "|", ","};

void trial_clear(Trial *trial)
{
    sample_clear(&trial->sample);
}

static void score_trial(Trial *trial)
{
    trial->width = sample_width(&trial->sample);
    trial->score = -2 * (int)trial->misquoted;
    for (size_t row = 0; row < trial->sample.length; row++) {
        size_t count = sample_row(&trial->sample, row)->count;
        if (count > 1)
            trial->score += (count == trial->width ? 2 : 1) + (row == 0 ? 3 : 0);
    }
}

static Trial try_dialect(const Detector *detector, Dialect dialect)
{
    dialect_prepare(&dialect);
    Trial trial = {.dialect = dialect};
    WeirText text = detector->text;
    g_auto(WeirBuffer) fields = {0};
    size_t at = 0;
    int64_t lines = 0;
    while (at < text.size && trial.sample.length < detector->rows) {
        Record record = record_scan(&dialect, text, at, &fields);
        trial.misquoted += record.misquoted || (record.unclosed && detector->whole);
        if (!record.ended && !detector->whole && (record.unclosed || !record.lines))
            break;
        if (record.count) {
            trial.starts[trial.sample.length] = at;
            trial.lines[trial.sample.length] = lines;
            sample_add_row(&trial.sample);
        }
        if (record.count && at < detector->titles_size) {
            Field *whole = (Field *)fields.data;
            whole->end = whole[fields.size / sizeof *whole - 1].end;
            fields.size = sizeof *whole;
        }
        for (size_t i = 0; i < fields.size / sizeof(Field); i++) {
            Field field = ((Field *)fields.data)[i];
            WeirText value = {text.data + field.start, field.end - field.start};
            sample_add_cell(&trial.sample, WEIR_CELL_BARE, value);
        }
        at = record.end;
        lines += record.lines;
    }
    trial.starts[trial.sample.length] = at;
    trial.lines[trial.sample.length] = lines;
    score_trial(&trial);
    return trial;
}

static void keep_if(bool better, Trial *best, Trial *trial)
{
    trial_clear(better ? best : trial);
    if (better)
        *best = *trial;
}

static bool sample_holds(const Detector *detector, const Trial *trial, const char *part)
{
    size_t size = trial->misquoted ? detector->text.size : trial->starts[trial->sample.length];
    return part[1] ? memmem(detector->text.data, size, part, strlen(part))
                   : memchr(detector->text.data, *part, size);
}

/* Whether every delimiter has a space after it, as in `a, b, c`, or else a quote below the header.
 */
static bool is_padded(const Detector *detector, const Trial *trial)
{
    char padded[] = {*trial->dialect.delimiter.data, ' ', '\0'};
    if (trial->dialect.spaced || !sample_holds(detector, trial, padded))
        return false;
    Dialect dialect = trial->dialect;
    dialect.trim = true;
    g_auto(WeirBuffer) fields = {0};
    size_t spaces = 0;
    bool padded_header = false;
    for (size_t row = 0; row < trial->sample.length; row++) {
        record_scan(&dialect, detector->text, trial->starts[row], &fields);
        for (size_t i = 1; i < fields.size / sizeof(Field); i++) {
            Field field = ((Field *)fields.data)[i];
            if (detector->text.data[field.start - field.quoted - 1] == ' ')
                spaces++;
            else if (field.start < field.end && !(field.quoted && padded_header))
                return false;
        }
        padded_header |= row == 0 && spaces > 0;
    }
    return spaces > 0 && sample_row(&trial->sample, 0)->count > 1;
}

static bool is_wrapped_in_apostrophes(const Trial *trial)
{
    size_t count = trial->sample.length ? sample_row(&trial->sample, 0)->count : 0;
    for (size_t i = 0; i < count; i++) {
        WeirText text = sample_cell(&trial->sample, 0, i).text;
        if (text.size < 2 || text.data[0] != '\'' || text.data[text.size - 1] != '\'')
            return false;
    }
    return count > 1;
}

/* Tries the other ways of quoting that the text hints at. Each must read it better to be taken. */
static void refine_quoting(const Detector *detector, Trial *best)
{
    const ReaderConfig *config = detector->config;
    if (!config->escape && best->dialect.quote == '"' && sample_holds(detector, best, "\\\"")) {
        Dialect dialect = best->dialect;
        dialect.escape = '\\';
        Trial trial = try_dialect(detector, dialect);
        keep_if(!trial.misquoted && trial.score > best->score, best, &trial);
    }
    if (!config->quote && sample_holds(detector, best, "'")) {
        Dialect dialect = best->dialect;
        dialect.quote = '\'';
        Trial trial = try_dialect(detector, dialect);
        bool better = trial.score > best->score || is_wrapped_in_apostrophes(best);
        keep_if(better && !trial.misquoted, best, &trial);
    }
    /* Many programs that write tabs never quote. */
    if (!config->quote && best->misquoted && *best->dialect.delimiter.data == '\t') {
        Dialect dialect = best->dialect;
        dialect.quote = NO_CHARACTER;
        Trial trial = try_dialect(detector, dialect);
        keep_if(trial.score > best->score, best, &trial);
    }
}

static Trial try_delimiter(const Detector *detector, WeirText delimiter)
{
    Dialect dialect = detector->given;
    dialect.delimiter = delimiter;
    Trial best = try_dialect(detector, dialect);
    if (detector->config->trim == WEIR_UNSET && is_padded(detector, &best)) {
        dialect.trim = true;
        Trial trial = try_dialect(detector, dialect);
        /* Cells that are to stay as typed keep their spaces, unless those hide quotes. */
        char before_quote[] = {' ', (char)dialect.quote, '\0'};
        keep_if(detector->config->infer || sample_holds(detector, &best, before_quote), &best,
                &trial);
    }
    refine_quoting(detector, &best);
    return best;
}

static bool starts_with_several_columns(const Detector *detector, const Trial *trial)
{
    size_t first = layout_detect(&trial->sample, detector->header, false).first;
    return first < trial->sample.length && sample_row(&trial->sample, first)->count > 1;
}

static bool beats(const Detector *detector, const Trial *trial, const Trial *best)
{
    if (trial->score != best->score)
        return trial->score > best->score;
    /* `1,5;2,5` splits evenly at either. Commas win only by making far more columns. */
    return *best->dialect.delimiter.data == ',' && *detector->usual == ',' &&
           trial->width * 2 > best->width;
}

/* Spreadsheets that separate with semicolons save a lone column of 1.234,50 with no quotes. A bare
 * 1,5 might as well be a field too many, so it takes a thousands mark or the user's word. */
static bool splits_decimals(const Detector *detector, const Trial *commas)
{
    const Sample *sample = &commas->sample;
    if (sample->length < 2 || sample_row(sample, 0)->count > 1 ||
        starts_with_several_columns(detector, commas))
        return false;
    g_autofree char *body = g_strndup(detector->text.data + commas->starts[1],
                                      commas->starts[sample->length] - commas->starts[1]);
    const char *numbers = "\\A(\\s*+-?\\d++(\\.\\d{3})*+(,\\d++)?+(?=\\s|\\z))++\\s*\\z";
    return g_regex_match_simple(numbers, body, G_REGEX_RAW, 0) &&
           (!g_strcmp0(detector->config->decimal_separator, ",") ||
            g_regex_match_simple("\\.\\d{3},", body, G_REGEX_RAW, 0));
}

Trial trial_choose(const Detector *detector)
{
    if (detector->given.gaps)
        return try_dialect(detector, detector->given);
    if (detector->given.delimiter.size)
        return try_delimiter(detector, detector->given.delimiter);
    Trial best = try_delimiter(detector, (WeirText){detector->usual, 1});
    for (size_t i = 0; i < G_N_ELEMENTS(delimiters); i++) {
        if (*delimiters[i] == *detector->usual || !sample_holds(detector, &best, delimiters[i]))
            continue;
        Trial trial = try_delimiter(detector, (WeirText){delimiters[i], 1});
        /* A .tsv file of one column may well hold a few commas. */
        bool enough = *detector->usual == ',' || trial.score >= 2 * (int)trial.sample.length;
        keep_if(enough && beats(detector, &trial, &best) &&
                    starts_with_several_columns(detector, &trial),
                &best, &trial);
    }
    if (*best.dialect.delimiter.data != ',' || !splits_decimals(detector, &best))
        return best;
    trial_clear(&best);
    return try_delimiter(detector, (WeirText){";", 1});
}

bool trial_is_clear(const Trial *trial)
{
    const Sample *sample = &trial->sample;
    return sample->length && trial->width > 1 && sample_row(sample, 0)->filled == trial->width &&
           trial->score == 2 * (int)sample->length + 3 &&
           *sample_cell(sample, 0, 0).text.data != '#';
}
