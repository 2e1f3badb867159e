/* Aligned tables. Widths come from the rows at hand and only grow, so memory stays flat. */
#include "display.h"

#include <string.h>

enum {
    ROWS_AT_HAND_BYTES = 2 << 20,
    WIDEST_PADDED = 80, /* a longer value pushes its own row out of line, and no other */
};

typedef struct {
    Escape escape;
    WeirText null;
    size_t narrowest;
    bool markdown;
} Style;

typedef struct {
    const Style *style;
    const WeirSchema *schema;
    WeirColumn *names;
} Grid;

typedef struct {
    size_t width;
    bool has_words; /* so it is not aligned to the right */
} Lane;

typedef struct {
    bool has_header;
    Lane lanes[];
} Layout;

static size_t display_width(WeirText text)
{
    size_t width = 0;
    for (const char *at = text.data; at < text.data + text.size; at = g_utf8_next_char(at)) {
        gunichar character = (unsigned char)*at < 0x80 ? 0 : g_utf8_get_char(at);
        width += !character                         ? 1
                 : g_unichar_iszerowidth(character) ? 0
                                                    : 1 + !!g_unichar_iswide(character);
    }
    return width;
}

static WeirText shown(const Grid *grid, const WeirColumn *column, size_t row)
{
    return weir_column_is_null(column, row) ? grid->style->null : weir_column_text(column, row);
}

/* Returns whether the lane had to grow. Numbers may come as text, as in a copy from CSV. */
static bool fit_lane(const Grid *grid, Lane *lane, const WeirColumn *column)
{
    size_t before = lane->width;
    for (size_t row = 0; row < column->length; row++) {
        WeirText text = shown(grid, column, row);
        double number;
        if (text.size > lane->width) {
            size_t width = display_width(text);
            lane->width = MAX(lane->width, MIN(width, WIDEST_PADDED));
        }
        if (!lane->has_words && text.size && !weir_column_is_null(column, row))
            lane->has_words = !weir_parse_float64(text, &number);
    }
    return lane->width > before;
}

static void append_repeated(WeirBuffer *out, char character, size_t count)
{
    memset(weir_buffer_reserve(out, count), character, count);
    out->size += count;
}

static void append_cell(WeirBuffer *out, const Grid *grid, const Layout *layout, size_t index,
                        WeirText text)
{
    const Lane *lane = &layout->lanes[index];
    bool markdown = grid->style->markdown, last = index + 1 == grid->schema->count;
    size_t width = display_width(text), padding = lane->width - MIN(width, lane->width);
    weir_buffer_append_string(out, index ? " | " : markdown ? "| " : "");
    append_repeated(out, ' ', lane->has_words ? 0 : padding);
    weir_buffer_append(out, text.data, text.size);
    append_repeated(out, ' ', lane->has_words && (markdown || !last) ? padding : 0);
    if (last)
        weir_buffer_append_string(out, markdown ? " |\n" : "\n");
}

static void append_header(WeirBuffer *out, const Grid *grid, Layout *layout)
{
    bool markdown = grid->style->markdown;
    size_t count = grid->schema->count;
    if (layout->has_header)
        weir_buffer_append_string(out, "\n");
    for (size_t i = 0; i < count; i++)
        append_cell(out, grid, layout, i, weir_column_text(grid->names, i));
    for (size_t i = 0; i < count; i++) {
        weir_buffer_append_string(out, markdown ? (i ? " | " : "| ") : (i ? "-+-" : ""));
        append_repeated(out, '-', layout->lanes[i].width - 1);
        weir_buffer_append_string(out, markdown && !layout->lanes[i].has_words ? ":" : "-");
    }
    if (count)
        weir_buffer_append_string(out, markdown ? " |\n" : "\n");
    layout->has_header = true;
}

static bool append(void *self, void *file, WeirOutput *output, const WeirPiece *piece,
                   WeirError **error)
{
    const Grid *grid = self;
    Layout *layout = file;
    size_t count = grid->schema->count;
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func((GDestroyNotify)weir_column_unref);
    bool grown = false;
    for (size_t i = 0; i < piece->batch_count * count; i++) {
        WeirColumn *text =
            escape_column(&grid->schema->fields[i % count],
                          piece->batches[i / count]->columns[i % count], grid->style->escape);
        g_ptr_array_add(texts, text);
        grown |= fit_lane(grid, &layout->lanes[i % count], text);
    }

    g_auto(WeirBuffer) out = {0};
    if (!layout->has_header || (grown && !grid->style->markdown))
        append_header(&out, grid, layout);
    for (size_t batch = 0; batch < piece->batch_count; batch++) {
        for (size_t row = 0; row < piece->batches[batch]->length; row++) {
            for (size_t i = 0; i < count; i++)
                append_cell(&out, grid, layout, i,
                            shown(grid, texts->pdata[batch * count + i], row));
            if (!weir_output_write(output, out.data, out.size, error))
                return false;
            out.size = 0;
        }
    }
    return true;
}

static bool begin(void *self, G_GNUC_UNUSED WeirOutput *output, void **file,
                  G_GNUC_UNUSED WeirError **error)
{
    const Grid *grid = self;
    Layout *layout = g_malloc0(sizeof(Layout) + grid->schema->count * sizeof(Lane));
    for (size_t i = 0; i < grid->schema->count; i++) {
        size_t width = display_width(weir_column_text(grid->names, i));
        layout->lanes[i].width = CLAMP(width, grid->style->narrowest, WIDEST_PADDED);
    }
    *file = layout;
    return true;
}

static bool finish(void *self, void *file, WeirOutput *output, WeirError **error)
{
    Layout *layout = file;
    if (layout->has_header)
        return true;
    g_auto(WeirBuffer) out = {0};
    append_header(&out, self, layout);
    return !out.size || weir_output_write(output, out.data, out.size, error);
}

static void free_file(G_GNUC_UNUSED void *self, void *file)
{
    g_free(file);
}

static size_t group_bytes(G_GNUC_UNUSED void *self)
{
    return ROWS_AT_HAND_BYTES;
}

static Grid *grid_new(const Style *style, const WeirSchema *schema)
{
    Grid *grid = g_new(Grid, 1);
    *grid = (Grid){style, schema, escape_names(schema, style->escape)};
    return grid;
}

static void *open_table(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    static const Style style = {escape_for_terminal, {"NULL", 4}, .narrowest = 1};
    return grid_new(&style, request->schema);
}

static void *open_markdown(const WeirSinkRequest *request, G_GNUC_UNUSED WeirError **error)
{
    static const Style style = {escape_for_markdown, {"", 0}, .narrowest = 3, .markdown = true};
    return grid_new(&style, request->schema);
}

static void close_grid(void *self)
{
    Grid *grid = self;
    weir_column_unref(grid->names);
    g_free(grid);
}

#define GRID_WRITER(opener)                                                                        \
    {                                                                                              \
        .size = sizeof(WeirWriterClass), .open = (opener), .group_bytes = group_bytes,             \
        .begin = begin, .append = append, .finish = finish, .free_file = free_file,                \
        .close = close_grid                                                                        \
    }

const WeirWriterClass table_writer = GRID_WRITER(open_table);
const WeirWriterClass markdown_writer = GRID_WRITER(open_markdown);
