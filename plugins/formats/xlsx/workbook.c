#include "workbook.h"

typedef struct {
    char *type; /* the last word of its URL, which the strict and transitional forms share */
    char *part;
} Relation;

static void relation_free(void *data)
{
    Relation *relation = data;
    g_free(relation->type);
    g_free(relation->part);
    g_free(relation);
}

/* `folder` starts with a slash. */
static void add_relation(const Markup *markup, const char *folder, GHashTable *relations)
{
    g_autofree char *id = markup_attribute(markup, "Id"), *type = markup_attribute(markup, "Type");
    g_autofree char *target = markup_attribute(markup, "Target");
    if (!id || !type || !target)
        return;
    g_autofree char *path = g_canonicalize_filename(g_strdelimit(target, "\\", '/'), folder);
    Relation *relation = g_new(Relation, 1);
    *relation = (Relation){g_path_get_basename(type), g_strdup(path + strspn(path, "/"))};
    g_hash_table_insert(relations, g_steal_pointer(&id), relation);
}

/* What a part refers to, by id. The empty name stands for the package. */
static GHashTable *read_relations(zip_t *package, const char *part, GError **error)
{
    const char *slash = strrchr(part, '/'), *base = slash ? slash + 1 : part;
    g_autofree char *folder = g_strdup_printf("/%.*s", (int)(base - part), part);
    g_autofree char *name = g_strconcat(folder + 1, "_rels/", base, ".rels", NULL);
    g_autoptr(GHashTable) relations =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, relation_free);
    if (!part_exists(package, name))
        return g_steal_pointer(&relations);
    g_auto(Markup) markup = {0};
    if (!markup_open(&markup, package, name, error))
        return NULL;
    WeirStep step;
    while ((step = markup_next(&markup, NULL, error)) == WEIR_MORE)
        if (markup_opens(&markup, "Relationship"))
            add_relation(&markup, folder, relations);
    return step == WEIR_DONE ? g_steal_pointer(&relations) : NULL;
}

static const char *related_part(GHashTable *relations, const char *type, const char *usual)
{
    GHashTableIter each;
    void *value;
    g_hash_table_iter_init(&each, relations);
    while (g_hash_table_iter_next(&each, NULL, &value))
        if (!strcmp(((Relation *)value)->type, type))
            return ((Relation *)value)->part;
    return usual;
}

static void add_sheet(Book *book, const Markup *markup, GHashTable *relations)
{
    g_autofree char *id = markup_attribute(markup, "id"),
                    *state = markup_attribute(markup, "state");
    const Relation *relation = id ? g_hash_table_lookup(relations, id) : NULL;
    char *name = markup_attribute(markup, "name");
    Sheet sheet = {.name = name ? name : g_strdup(""),
                   .visible = !state || !strcmp(state, "visible"),
                   .has_cells = !relation || !strcmp(relation->type, "worksheet"),
                   .part = relation ? g_strdup(relation->part) : NULL};
    g_array_append_val(book->sheets, sheet);
}

static bool read_sheet_list(Book *book, Markup *markup, GHashTable *relations, GError **error)
{
    WeirStep step;
    while ((step = markup_next(markup, NULL, error)) == WEIR_MORE) {
        if (markup_opens(markup, "sheet"))
            add_sheet(book, markup, relations);
        if (markup_opens(markup, "workbookPr")) {
            g_autofree char *flag = markup_attribute(markup, "date1904");
            book->dates_from_1904 |= flag && (!strcmp(flag, "1") || !strcmp(flag, "true"));
        }
    }
    return step == WEIR_DONE;
}

static uint32_t format_id(const Markup *markup)
{
    g_autofree char *id = markup_attribute(markup, "numFmtId");
    return id ? (uint32_t)g_ascii_strtoull(id, NULL, 10) : 0;
}

/* Both <numFmt> and <xf> also occur in other lists, where they mean something else. */
static bool read_styles(Book *book, Markup *markup, GError **error)
{
    bool in_formats = false, in_styles = false;
    WeirStep step;
    while ((step = markup_next(markup, NULL, error)) == WEIR_MORE) {
        if (text_is(markup->name, "numFmts")) {
            in_formats = !markup_closes(markup, "numFmts");
        } else if (text_is(markup->name, "cellXfs")) {
            in_styles = !markup_closes(markup, "cellXfs");
        } else if (in_formats && markup_opens(markup, "numFmt")) {
            g_autofree char *code = markup_attribute(markup, "formatCode");
            book_add_format(book, format_id(markup), code ? code : "");
        } else if (in_styles && markup_opens(markup, "xf")) {
            book_add_style(book, format_id(markup));
        }
    }
    return step == WEIR_DONE;
}

static bool read_strings(Book *book, Markup *markup, GError **error)
{
    WeirStep step;
    while ((step = markup_next(markup, NULL, error)) == WEIR_MORE) {
        if (!markup_opens(markup, "si"))
            continue;
        if (!markup_read_string(markup, &book->strings, error) ||
            !weir_keep_going(book->context, error))
            return false;
        book_end_string(book);
    }
    return step == WEIR_DONE;
}

static bool read_optional_part(Workbook *workbook, const char *name,
                               bool (*read)(Book *book, Markup *markup, GError **error),
                               GError **error)
{
    g_auto(Markup) markup = {0};
    return !part_exists(workbook->package, name) ||
           (markup_open(&markup, workbook->package, name, error) &&
            read(&workbook->book, &markup, error));
}

static bool read_parts(Workbook *workbook, GError **error)
{
    zip_t *package = workbook->package;
    g_autoptr(GHashTable) top = read_relations(package, "", error);
    if (!top)
        return false;
    const char *main_part = related_part(top, "officeDocument", "xl/workbook.xml");
    if (g_str_has_suffix(main_part, ".bin"))
        return weir_fail(error, "this is a binary workbook (.xlsb); save it as .xlsx");
    g_autoptr(GHashTable) relations = read_relations(package, main_part, error);
    g_auto(Markup) markup = {0};
    if (!relations || !markup_open(&markup, package, main_part, error) ||
        !read_sheet_list(&workbook->book, &markup, relations, error))
        return false;
    if (!workbook->book.sheets->len)
        return weir_fail(error, "the file has no sheets, so it is no Excel workbook");
    return read_optional_part(workbook, related_part(relations, "styles", "xl/styles.xml"),
                              read_styles, error) &&
           read_optional_part(workbook,
                              related_part(relations, "sharedStrings", "xl/sharedStrings.xml"),
                              read_strings, error);
}

static void free_workbook(Book *book)
{
    Workbook *workbook = (Workbook *)book;
    markup_clear(&workbook->sheet);
    weir_buffer_clear(&workbook->value);
    zip_discard(workbook->package);
    g_free(workbook);
}

Book *workbook_open(const char *path, WeirContext *context, GError **error)
{
    static const BookClass methods = {worksheet_open, worksheet_next_row, free_workbook};
    int code;
    zip_t *package = zip_open(path, ZIP_RDONLY, &code);
    if (!package) {
        zip_error_t cause;
        zip_error_init_with_code(&cause, code);
        weir_fail(error,
                  "not an xlsx workbook (%s): it may be cut short, have a password, or be in "
                  "another format, which --format can name",
                  zip_error_strerror(&cause));
        zip_error_fini(&cause);
        return NULL;
    }
    Workbook *workbook = g_new0(Workbook, 1);
    g_autoptr(Book) book = &workbook->book;
    book_init(book, &methods, context);
    workbook->package = package;
    return read_parts(workbook, error) ? g_steal_pointer(&book) : NULL;
}
