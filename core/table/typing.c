#include "table/typing_private.h"

#include <string.h>

static CellRules rules_from(const ReadOptions *options)
{
    return (CellRules){options->null, options->date_format, options->decimal_separator,
                       options->timezone, options->infer};
}

static WeirSchema *read_declarations(const ReadOptions *options, GError **error)
{
    g_autoptr(GArray) fields = g_array_new(FALSE, FALSE, sizeof(WeirField));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *const *item = options->column; item && *item; item++) {
        const char *mark = MAX(strrchr(*item, ':'), strrchr(*item, '='));
        if (!mark) {
            weir_fail(error, "--column takes NAME:TYPE, not '%s'", *item);
            return NULL;
        }
        WeirField field = {0};
        if (!weir_field_parse_type(&field, mark + 1, error)) {
            g_prefix_error(error, "--column %s: ", *item);
            return NULL;
        }
        g_ptr_array_add(names, g_strndup(*item, (size_t)(mark - *item)));
        field.name = names->pdata[names->len - 1];
        g_array_append_val(fields, field);
    }
    return weir_schema_new((WeirField *)fields->data, fields->len);
}

bool typing_check_options(const ReadOptions *options, GError **error)
{
    CellRules rules = rules_from(options);
    g_autoptr(WeirSchema) declared = read_declarations(options, error);
    return declared && cell_rules_check(&rules, error);
}

static void column_evidence_free(void *data)
{
    ColumnEvidence *column = data;
    typer_free(column->typer);
    g_free(column->name);
    g_free(column);
}

Evidence *evidence_new(Typing *typing)
{
    Evidence *evidence = g_new0(Evidence, 1);
    evidence->typing = typing;
    evidence->columns = g_ptr_array_new_with_free_func(column_evidence_free);
    evidence->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    return evidence;
}

void evidence_free(Evidence *evidence)
{
    if (!evidence)
        return;
    g_hash_table_unref(evidence->by_name);
    g_ptr_array_unref(evidence->columns);
    weir_schema_unref(evidence->schema);
    g_free(evidence);
}

static const WeirField *target_of(Typing *typing, const char *name)
{
    if (!typing->wish.target)
        return NULL;
    g_autoptr(GMutexLocker) lock = g_mutex_locker_new(&typing->mutex);
    WeirSchema *kept;
    if (!g_hash_table_lookup_extended(typing->targets, name, NULL, (void **)&kept)) {
        const WeirField *field = typing->wish.target(typing->wish.data, name);
        kept = field ? weir_schema_new(field, 1) : NULL;
        g_hash_table_insert(typing->targets, g_strdup(name), kept);
    }
    return kept ? kept->fields : NULL;
}

static ColumnEvidence *column_named(Evidence *evidence, const char *name, uint32_t flags)
{
    ColumnEvidence *column = g_hash_table_lookup(evidence->by_name, name);
    if (column)
        return column;
    Typing *typing = evidence->typing;
    const WeirField *target = flags & WEIR_FIELD_HIDDEN ? NULL : target_of(typing, name);
    ptrdiff_t declared = weir_schema_find(typing->declared, name);
    const WeirField *wanted = target || declared < 0 ? target : &typing->declared->fields[declared];
    column = g_new(ColumnEvidence, 1);
    *column =
        (ColumnEvidence){g_strdup(name), flags, typer_new(&typing->rules, wanted), target != NULL};
    g_ptr_array_add(evidence->columns, column);
    g_hash_table_insert(evidence->by_name, column->name, column);
    return column;
}

void evidence_add(Evidence *evidence, const WeirBatch *batch)
{
    for (size_t i = 0; i < batch->schema->count && evidence->columns->len <= WEIR_MAX_COLUMNS;
         i++) {
        const WeirField *field = &batch->schema->fields[i];
        typer_observe(column_named(evidence, field->name, field->flags)->typer, field,
                      batch->length ? batch->columns[i] : NULL);
    }
}

void evidence_merge(Evidence *evidence, const Evidence *later)
{
    for (size_t i = 0; i < later->columns->len && evidence->columns->len <= WEIR_MAX_COLUMNS; i++) {
        const ColumnEvidence *column = later->columns->pdata[i];
        typer_merge(column_named(evidence, column->name, column->flags)->typer, column->typer);
    }
}

/* A declared column that the input lacks is a mistake, unless the columns were all given names. */
static bool find_declared(Evidence *evidence, GError **error)
{
    const Typing *typing = evidence->typing;
    for (size_t i = 0; i < typing->declared->count; i++) {
        const char *name = typing->declared->fields[i].name;
        if (g_hash_table_contains(evidence->by_name, name))
            continue;
        if (typing->table->options->names || !evidence->columns->len) {
            column_named(evidence, name, 0);
            continue;
        }
        if (!evidence->whole) {
            typing->table->doubted_at = SIZE_MAX;
            continue;
        }
        guint count;
        g_autofree const char **names =
            (const char **)g_hash_table_get_keys_as_array(evidence->by_name, &count);
        weir_fail(error, "--column names '%s', which is not a column", name);
        error_suggest(error, name, names, count);
        return false;
    }
    return true;
}

static bool resolve_columns(Evidence *evidence, GError **error)
{
    const WeirTable *table = evidence->typing->table;
    if (evidence->columns->len > WEIR_MAX_COLUMNS)
        return weir_fail(error, "there are more than %d columns", WEIR_MAX_COLUMNS);
    if (!find_declared(evidence, error))
        return false;
    unsigned habits = 0;
    for (size_t i = 0; i < evidence->columns->len; i++)
        habits |= typer_habits(((ColumnEvidence *)evidence->columns->pdata[i])->typer);
    g_autofree WeirField *fields = g_new(WeirField, evidence->columns->len + 1);
    size_t count = 0;
    for (; count < evidence->columns->len; count++) {
        const ColumnEvidence *column = evidence->columns->pdata[count];
        typer_assume_habits(column->typer, habits);
        if (!typer_resolve(column->typer, evidence->whole, error)) {
            g_prefix_error(error, "column %s: ", column->name);
            return false;
        }
        fields[count] = *typer_field(column->typer);
        fields[count].name = column->name;
        fields[count].flags = column->flags;
    }
    if (table->files && !g_hash_table_contains(evidence->by_name, FILE_COLUMN))
        fields[count++] = (WeirField){FILE_COLUMN, WEIR_TEXT, WEIR_FIELD_HIDDEN};
    evidence->schema = weir_schema_new(fields, count);
    return true;
}

bool typing_conclude(Typing *typing, Evidence *evidence, bool whole, GError **error)
{
    g_ptr_array_add(typing->concluded, evidence);
    evidence->whole = whole;
    if (!resolve_columns(evidence, error)) {
        error_name_place(error, typing->table->context->url);
        return false;
    }
    typing->current = evidence;
    return true;
}

static Typing *typing_new(WeirTable *table, const TypingWish *wish)
{
    Typing *typing = g_new0(Typing, 1);
    typing->table = table;
    typing->wish = *wish;
    typing->rules = rules_from(table->options);
    typing->rules.infer = typing->rules.infer && !wish->as_typed;
    typing->rules.shapes = wish->shapes;
    typing->declared = read_declarations(table->options, NULL);
    typing->targets =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)weir_schema_unref);
    typing->concluded = g_ptr_array_new_with_free_func((GDestroyNotify)evidence_free);
    return typing;
}

void typing_free(Typing *typing)
{
    g_ptr_array_unref(typing->concluded);
    g_hash_table_unref(typing->targets);
    weir_schema_unref(typing->declared);
    g_free(typing);
}

Typing *table_typing(WeirTable *table, const TypingWish *asked, GError **error)
{
    g_autoptr(GRecMutexLocker) lock = g_rec_mutex_locker_new(&table->mutex);
    if (!table_sample(table, error))
        return NULL;
    /* Someone who says how dates or numbers are spelt wants them understood. */
    TypingWish wish = *asked;
    wish.as_typed = wish.as_typed && table_is_text(table) && !table->options->date_format &&
                    !table->options->decimal_separator;
    for (size_t i = 0; i < table->typings->len; i++) {
        Typing *typing = table->typings->pdata[i];
        if (typing->wish.as_typed == wish.as_typed && typing->wish.shapes == wish.shapes &&
            typing->wish.sink == wish.sink)
            return typing;
    }
    Typing *typing = typing_new(table, &wish);
    Evidence *evidence = evidence_new(typing);
    for (size_t i = 0; i < table->sample->len; i++)
        evidence_add(evidence, table->sample->pdata[i]);
    if (!typing_conclude(typing, evidence, table->sample_is_whole, error)) {
        typing_free(typing);
        return NULL;
    }
    g_ptr_array_add(table->typings, typing);
    if (table->doubted_at != SIZE_MAX)
        return typing;
    weir_fail_as(error, WEIR_ERROR_SCHEMA_CHANGED, "a declared column was not in the sample");
    return NULL;
}

const WeirSchema *typing_schema(const Typing *typing)
{
    return typing->current->schema;
}

bool typing_has_given_types(const Typing *typing)
{
    return typing->declared->count || typing->wish.target;
}

bool typing_is_final(const Typing *typing)
{
    return typing->current->whole || (!typing->rules.infer && !typing_has_given_types(typing) &&
                                      typing->table->header_is_whole);
}
