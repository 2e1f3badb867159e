#include "workbook.h"
#include "writer.h"

#include <sheets/sheet_reader.h>

enum { FIRST_NAME_OFFSET = 30 };

/* Tells a workbook from any other zip file by the name of its first member. */
static int probe(WeirText head)
{
    static const char *const starts[] = {"[Content_Types].xml", "_rels/", "xl/", "docProps/"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++)
        if (head.size >= FIRST_NAME_OFFSET + strlen(starts[i]) && !memcmp(head.data, "PK\3\4", 4) &&
            !memcmp(head.data + FIRST_NAME_OFFSET, starts[i], strlen(starts[i])))
            return 95;
    return 0;
}

static void *open_reader(const WeirSourceRequest *request, WeirError **error)
{
    const char *path = weir_input_info(request->input)->local_path;
    return sheet_reader_open(request, workbook_open(path, request->context, error), error);
}

static const WeirSourceClass reader = SHEET_READER(open_reader);

static const WeirPlugin xlsx = {
    .size = sizeof(WeirPlugin),
    .name = "xlsx",
    .aliases = "excel",
    .summary = "Excel workbooks",
    .flags = WEIR_FORMAT_LOCAL_FILE | WEIR_FORMAT_BINARY,
    .suffixes = "xlsx|xlsm|xltx",
    .magic = "504b0304",
    .media_types = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    .probe = probe,
    .reader = &reader,
    .writer = &xlsx_writer,
};

WEIR_MODULE(&xlsx)
