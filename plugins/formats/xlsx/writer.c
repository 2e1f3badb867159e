/* Strings are inline and cells carry no addresses, so each piece of a sheet is spelt and deflated
 * on its own, in parallel and in flat memory. */
#include "writer.h"

#include "cell_writer.h"
#include "zip_writer.h"

#include <sheets/numbers.h>
#include <string.h>

#define DECLARATION "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define MAIN_SPACE " xmlns=\"" SCHEMAS "spreadsheetml/2006/main\""
#define RELATION_SPACE SCHEMAS "officeDocument/2006/relationships"
#define RELATIONS(list)                                                                            \
    DECLARATION "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">" list             \
                "</Relationships>"
#define RELATION(id, type, target)                                                                 \
    "<Relationship Id=\"" id "\" Type=\"" RELATION_SPACE "/" type "\" Target=\"" target "\"/>"
#define CONTENT(part, type)                                                                        \
    "<Override PartName=\"/xl/" part                                                               \
    "\" ContentType=\"application/vnd.openxmlformats-officedocument.spreadsheetml." type           \
    "+xml\"/>"
#define STYLE(format, font)                                                                        \
    "<xf numFmtId=\"" format "\" fontId=\"" font                                                   \
    "\" fillId=\"0\" borderId=\"0\" xfId=\"0\" applyNumberFormat=\"1\" applyFont=\"1\"/>"

enum { LONGEST_SHEET_NAME = 31, NARROWEST = 12, WIDEST = 60, TIMESTAMP_WIDTH = 24 };

/* clang-format off */
static const char *const fixed_parts[][2] = {
    {"[Content_Types].xml",
     DECLARATION "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
     "<Default Extension=\"rels\" "
     "ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
     "<Default Extension=\"xml\" ContentType=\"application/xml\"/>"
     CONTENT("workbook.xml", "sheet.main")
     CONTENT("worksheets/sheet1.xml", "worksheet")
     CONTENT("styles.xml", "styles") "</Types>"},
    {"_rels/.rels", RELATIONS(RELATION("rId1", "officeDocument", "xl/workbook.xml"))},
    {"xl/_rels/workbook.xml.rels",
     RELATIONS(RELATION("rId1", "worksheet", "worksheets/sheet1.xml")
               RELATION("rId2", "styles", "styles.xml"))},
    /* The cell styles are in the order of CellStyle, and the last format ends in UTC_MARK. */
    {"xl/styles.xml",
     DECLARATION "<styleSheet" MAIN_SPACE "><numFmts count=\"3\">"
     "<numFmt numFmtId=\"164\" formatCode=\"yyyy\\-mm\\-dd\"/>"
     "<numFmt numFmtId=\"165\" formatCode=\"yyyy\\-mm\\-dd\\ hh:mm:ss\"/>"
     "<numFmt numFmtId=\"166\" formatCode=\"yyyy\\-mm\\-dd\\ hh:mm:ss&quot; UTC&quot;\"/>"
     "</numFmts><fonts count=\"2\"><font><sz val=\"11\"/><name val=\"Calibri\"/></font>"
     "<font><b/><sz val=\"11\"/><name val=\"Calibri\"/></font></fonts>"
     "<fills count=\"2\"><fill><patternFill patternType=\"none\"/></fill>"
     "<fill><patternFill patternType=\"gray125\"/></fill></fills>"
     "<borders count=\"1\"><border><left/><right/><top/><bottom/><diagonal/></border></borders>"
     "<cellStyleXfs count=\"1\"><xf numFmtId=\"0\" fontId=\"0\" fillId=\"0\" borderId=\"0\"/>"
     "</cellStyleXfs><cellXfs count=\"6\">"
     STYLE("0", "0") STYLE("164", "0") STYLE("21", "0") STYLE("165", "0") STYLE("166", "0")
     STYLE("0", "1")
     "</cellXfs><cellStyles count=\"1\"><cellStyle name=\"Normal\" xfId=\"0\" builtinId=\"0\"/>"
     "</cellStyles></styleSheet>"},
};
/* clang-format on */

typedef struct {
    const char *sheet;
    bool header;
} Config;

typedef struct {
    WeirContext *context;
    bool header;
    WeirBuffer workbook, sheet_start; /* strings */
} Writer;

typedef struct {
    ZipWriter zip;
    size_t rows;
} File;

typedef struct {
    Stretch stretch;
    size_t rows;
} Notes;

static const WeirOption options[] = {
    {.name = "sheet",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(Config, sheet),
     .fallback = "Sheet1",
     .help = "Name of the sheet"},
    {.name = "header",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(Config, header),
     .fallback = "true",
     .help = "Start with the column names"},
    {0},
};

static bool spell_workbook(const char *sheet, WeirBuffer *out, GError **error)
{
    if (!*sheet || !g_utf8_validate(sheet, -1, NULL) ||
        g_utf8_strlen(sheet, -1) > LONGEST_SHEET_NAME || strpbrk(sheet, "\\/?*[]:") ||
        *sheet == '\'' || g_str_has_suffix(sheet, "'"))
        return weir_fail(error,
                         "Excel takes a --sheet of 1 to 31 characters, without \\ / ? * [ ] : "
                         "or an apostrophe at either end");
    weir_buffer_append_string(out, DECLARATION "<workbook" MAIN_SPACE " xmlns:r=\"" RELATION_SPACE
                                               "\"><sheets><sheet name=\"");
    cell_append_escaped(out, (WeirText){sheet, strlen(sheet)});
    weir_buffer_append_string(out, "\" sheetId=\"1\" r:id=\"rId1\"/></sheets></workbook>");
    return true;
}

/* Excel shows #### for a date in a column that is too narrow. */
static void spell_widths(const WeirSchema *schema, WeirBuffer *out)
{
    for (size_t i = 0; i < schema->count; i++) {
        const WeirField *field = &schema->fields[i];
        bool is_stamp = field->type == WEIR_TIMESTAMP || field->type == WEIR_TIMESTAMPTZ;
        long width = CLAMP(g_utf8_strlen(field->name, -1) + 2,
                           is_stamp ? TIMESTAMP_WIDTH : NARROWEST, WIDEST);
        weir_buffer_printf(
            out, "%s<col min=\"%zu\" max=\"%zu\" width=\"%ld\" customWidth=\"1\"/>%s",
            i ? "" : "<cols>", i + 1, i + 1, width, i + 1 < schema->count ? "" : "</cols>");
    }
}

static bool spell_sheet_start(const WeirSchema *schema, bool header, WeirBuffer *out,
                              GError **error)
{
    if (schema->count > SHEET_MOST_COLUMNS)
        return weir_fail(error, "a sheet holds at most %d columns, and the table has %zu",
                         SHEET_MOST_COLUMNS, schema->count);
    weir_buffer_append_string(out, DECLARATION "<worksheet" MAIN_SPACE ">");
    spell_widths(schema, out);
    weir_buffer_append_string(out, header ? "<sheetData><row>" : "<sheetData>");
    for (size_t i = 0; header && i < schema->count; i++) {
        const char *name = schema->fields[i].name;
        if (!cell_append_text(out, (WeirText){name, strlen(name)}, CELL_HEADER))
            return weir_fail(error, "the name of column %zu is too long for a cell", i + 1);
    }
    weir_buffer_append_string(out, header ? "</row>" : "");
    return true;
}

static void close_writer(void *self)
{
    Writer *writer = self;
    weir_buffer_clear(&writer->workbook);
    weir_buffer_clear(&writer->sheet_start);
    g_free(writer);
}

static void *open_writer(const WeirSinkRequest *request, WeirError **error)
{
    const Config *config = request->config;
    Writer *writer = g_new0(Writer, 1);
    writer->context = request->context;
    writer->header = config->header;
    if (!spell_workbook(config->sheet, &writer->workbook, error) ||
        !spell_sheet_start(request->schema, config->header, &writer->sheet_start, error)) {
        close_writer(writer);
        return NULL;
    }
    weir_buffer_string(&writer->workbook);
    weir_buffer_string(&writer->sheet_start);
    return writer;
}

static bool encode_batch(const Writer *writer, const WeirBatch *batch, WeirBuffer *out,
                         size_t *rows, GError **error)
{
    size_t count = batch->schema->count;
    g_autoptr(WeirBatch) cells = weir_batch_new_like(batch->schema, batch);
    for (size_t i = 0; i < count; i++)
        cells->columns[i] = cells_spell(&batch->schema->fields[i], batch->columns[i]);
    for (size_t row = 0; row < batch->length; row++) {
        size_t start = out->size, i = 0;
        weir_buffer_append_string(out, "<row>");
        for (; i < count && !weir_column_is_null(cells->columns[i], row); i++) {
            WeirText cell = weir_column_text(cells->columns[i], row);
            weir_buffer_append(out, cell.data, cell.size);
        }
        weir_buffer_append_string(out, "</row>");
        *rows += i == count;
        if (i == count)
            continue;
        out->size = start;
        if (!weir_reject_row(writer->context, batch, row, batch->schema->fields[i].name,
                             "the text is longer than the 32,767 characters that a cell holds",
                             error))
            return false;
    }
    return true;
}

static bool encode(void *self, WeirPiece *piece, WeirError **error)
{
    g_auto(WeirBuffer) xml = {0};
    Notes notes = {0};
    for (size_t i = 0; i < piece->batch_count; i++)
        if (!encode_batch(self, piece->batches[i], &xml, &notes.rows, error))
            return false;
    if (xml.size &&
        !zip_deflate((WeirText){xml.data, xml.size}, &piece->bytes, &notes.stretch, error))
        return false;
    weir_buffer_append(&piece->notes, &notes, sizeof notes);
    return true;
}

static bool add_member(ZipWriter *zip, const char *name, const char *text, GError **error)
{
    return zip_begin_member(zip, name, error) && zip_add_text(zip, text, error) &&
           zip_end_member(zip, error);
}

static bool begin(void *self, WeirOutput *output, void **state, WeirError **error)
{
    const Writer *writer = self;
    File *file = *state = g_new0(File, 1);
    *file = (File){.zip.output = output, .rows = writer->header};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed_parts); i++)
        if (!add_member(&file->zip, fixed_parts[i][0], fixed_parts[i][1], error))
            return false;
    return add_member(&file->zip, "xl/workbook.xml", writer->workbook.data, error) &&
           zip_begin_member(&file->zip, "xl/worksheets/sheet1.xml", error) &&
           zip_add_text(&file->zip, writer->sheet_start.data, error);
}

static bool append(void *self G_GNUC_UNUSED, void *state, WeirOutput *output G_GNUC_UNUSED,
                   const WeirPiece *piece, WeirError **error)
{
    File *file = state;
    const Notes *notes = (const Notes *)piece->notes.data;
    file->rows += notes->rows;
    if (file->rows > SHEET_MOST_ROWS)
        return weir_fail(error, "a sheet holds at most 1,048,576 rows, the header among them; "
                                "split the output with --max-file-size or --partition-by");
    return !notes->rows ||
           zip_add_deflated(&file->zip, (WeirText){piece->bytes.data, piece->bytes.size},
                            notes->stretch, error);
}

static bool finish(void *self G_GNUC_UNUSED, void *state, WeirOutput *output G_GNUC_UNUSED,
                   WeirError **error)
{
    File *file = state;
    return zip_add_text(&file->zip, "</sheetData></worksheet>", error) &&
           zip_end_member(&file->zip, error) && zip_finish(&file->zip, error);
}

static void free_file(void *self G_GNUC_UNUSED, void *state)
{
    File *file = state;
    zip_writer_clear(&file->zip);
    g_free(file);
}

const WeirWriterClass xlsx_writer = {
    .size = sizeof(WeirWriterClass),
    .options = options,
    .config_size = sizeof(Config),
    .open = open_writer,
    .encode = encode,
    .begin = begin,
    .append = append,
    .finish = finish,
    .free_file = free_file,
    .close = close_writer,
};
