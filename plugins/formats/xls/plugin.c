#include "biff_book.h"

#include <gsf/gsf.h>
#include <sheets/sheet_reader.h>

enum { STEP = 1 << 20 };

static void ignore_message(const char *domain G_GNUC_UNUSED, GLogLevelFlags level G_GNUC_UNUSED,
                           const char *message G_GNUC_UNUSED, void *data G_GNUC_UNUSED)
{
}

/* libgsf prints its doubts about a file, and then fails if it must. */
static void *start_library(void *data)
{
    g_log_set_handler("libgsf", G_LOG_LEVEL_MASK, ignore_message, NULL);
    g_log_set_handler("libgsf:msole", G_LOG_LEVEL_MASK, ignore_message, NULL);
    gsf_init();
    return data;
}

static GObject *find_stream(GsfInfile *container, const char *name)
{
    for (int i = 0; i < gsf_infile_num_children(container); i++) {
        const char *found = gsf_infile_name_by_index(container, i);
        if (found && !g_ascii_strcasecmp(found, name))
            return (GObject *)gsf_infile_child_by_index(container, i);
    }
    return NULL;
}

/* The buffer grows with what is really there, not with what the container declares. */
static bool read_stream(GsfInput *stream, WeirBuffer *out, GError **error)
{
    for (gsf_off_t left; (left = gsf_input_remaining(stream)) > 0;) {
        size_t size = (size_t)MIN(left, STEP);
        if (!gsf_input_read(stream, size, (uint8_t *)weir_buffer_reserve(out, size)))
            return weir_fail(error, "the workbook is damaged or cut short");
        out->size += size;
    }
    return true;
}

static bool read_container(const char *path, WeirBuffer *out, GError **error)
{
    static GOnce started = G_ONCE_INIT;
    g_once(&started, start_library, NULL);
    g_autoptr(GObject) file = (GObject *)gsf_input_stdio_new(path, error);
    if (!file)
        return false;
    g_autoptr(GObject) container = (GObject *)gsf_infile_msole_new((GsfInput *)file, NULL);
    if (!container)
        return weir_fail(error, "not an xls workbook of Excel 5 or later: it may be cut short, or "
                                "be in another format, which --format can name");
    g_autoptr(GObject) stream = find_stream((GsfInfile *)container, "Workbook");
    if (!stream)
        stream = find_stream((GsfInfile *)container, "Book");
    if (stream)
        return read_stream((GsfInput *)stream, out, error);
    stream = find_stream((GsfInfile *)container, "EncryptedPackage");
    return weir_fail(error, stream ? "the workbook is encrypted; save a copy without the password"
                                   : "this Office file holds no workbook");
}

static void free_book(Book *book)
{
    BiffBook *biff = (BiffBook *)book;
    weir_buffer_clear(&biff->stream);
    weir_buffer_clear(&biff->texts);
    g_clear_pointer(&biff->cells, g_array_unref);
    g_free(biff);
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    static const BookClass methods = {cells_open_sheet, cells_next_row, free_book};
    BiffBook *biff = g_new0(BiffBook, 1);
    g_autoptr(Book) book = &biff->book;
    book_init(book, &methods, request->context);
    if (!read_container(weir_input_info(request->input)->local_path, &biff->stream, error) ||
        !globals_read(biff, error))
        return NULL;
    return sheet_reader_open(request, g_steal_pointer(&book), error);
}

static const WeirSourceClass reader = SHEET_READER(open_reader);

static const WeirPlugin xls = {
    .size = sizeof(WeirPlugin),
    .name = "xls",
    .summary = "Workbooks of Excel 5 to 2003",
    .flags = WEIR_FORMAT_LOCAL_FILE | WEIR_FORMAT_BINARY,
    .suffixes = "xls",
    .magic = "d0cf11e0a1b11ae1",
    .media_types = "application/vnd.ms-excel",
    .reader = &reader,
};

WEIR_MODULE(&xls)
