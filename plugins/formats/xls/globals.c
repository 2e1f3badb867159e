#include "biff_book.h"

enum {
    RECORD_DATE_SYSTEM = 0x0022,
    RECORD_PASSWORD = 0x002f,
    RECORD_CODE_PAGE = 0x0042,
    RECORD_SHEET = 0x0085,
    RECORD_STYLE = 0x00e0,
    RECORD_STRINGS = 0x00fc,
    RECORD_FORMAT = 0x041e,
    VERSION_BIFF8 = 0x0600,
};

static void read_sheet(Book *book, Records *records)
{
    Sheet sheet = {.offset = records_read(records, 4)};
    sheet.visible = (records_read(records, 1) & 3) == 0;
    sheet.has_cells = records_read(records, 1) == 0;
    g_auto(WeirBuffer) name = {0};
    records_read_string(records, 1, &name);
    sheet.name = g_utf8_make_valid(weir_buffer_string(&name), -1);
    g_array_append_val(book->sheets, sheet);
}

static void read_format(Book *book, Records *records)
{
    uint32_t id = (uint32_t)records_read(records, 2);
    g_auto(WeirBuffer) code = {0};
    records_read_string(records, records->unicode ? 2 : 1, &code);
    book_add_format(book, id, weir_buffer_string(&code));
}

static bool has_more(const Records *records)
{
    Records ahead = *records;
    return ahead.at < ahead.end || (records_next(&ahead) && ahead.type == RECORD_CONTINUE);
}

/* Some writers declare more strings than they store. */
static void read_strings(Book *book, Records *records)
{
    records_skip(records, 4);
    for (uint64_t left = records_read(records, 4); left && !records->damaged && has_more(records);
         left--) {
        records_read_string(records, 2, &book->strings);
        book_end_string(book);
    }
}

bool globals_read(BiffBook *biff, GError **error)
{
    Book *book = &biff->book;
    Records *records = &biff->records;
    *records = (Records){.stream = {biff->stream.data, biff->stream.size}};
    records_set_code_page(records, 0);
    if (!records_next(records) || records->type != RECORD_BEGIN)
        return weir_fail(error, "the workbook is damaged, or older than Excel 5");
    records->unicode = records_read(records, 2) >= VERSION_BIFF8;
    g_autoptr(GArray) format_ids = g_array_new(false, false, sizeof(uint32_t));
    while (records_next(records) && records->type != RECORD_END) {
        switch (records->type) {
        case RECORD_PASSWORD:
            return weir_fail(error, "the workbook is encrypted; save a copy without the password");
        case RECORD_DATE_SYSTEM:
            book->dates_from_1904 = records_read(records, 2) == 1;
            break;
        case RECORD_CODE_PAGE:
            records_set_code_page(records, (unsigned)records_read(records, 2));
            break;
        case RECORD_SHEET:
            read_sheet(book, records);
            break;
        case RECORD_FORMAT:
            read_format(book, records);
            break;
        case RECORD_STYLE: {
            uint32_t id = (uint32_t)(records_read(records, 4) >> 16);
            g_array_append_val(format_ids, id);
            break;
        }
        case RECORD_STRINGS:
            read_strings(book, records);
            break;
        default:
            break;
        }
    }
    for (size_t i = 0; i < format_ids->len; i++)
        book_add_style(book, g_array_index(format_ids, uint32_t, i));
    return !records->damaged || weir_fail(error, "the workbook is damaged or cut short");
}
