/* The end of the file: a footer, a postscript that says how to read it, and the postscript's size.
 * The tags are those of orc_proto.proto. */
#include "proto.h"
#include "stream.h"

#include <string.h>

#define DEFAULT_BLOCK_SIZE ((size_t)256 << 10)
#define MOST_BLOCK_SIZE ((uint64_t)64 << 20)
#define MOST_TYPES (4 * WEIR_MAX_COLUMNS)
#define DRAFT_MINOR_VERSION 9999
/* A little inside the years 1677 and 2262, where 64 bits of nanoseconds end. */
#define SAFE_MILLIS INT64_C(9220000000000)

enum { SCRIPT_FOOTER_SIZE = 1, SCRIPT_CODEC, SCRIPT_BLOCK_SIZE, SCRIPT_VERSION };
enum {
    FOOTER_STRIPE = 3,
    FOOTER_TYPE,
    FOOTER_ROWS = 6,
    FOOTER_STATISTICS,
    FOOTER_WRITER = 9,
    FOOTER_ENCRYPTION,
    FOOTER_CALENDAR,
};
enum { TYPE_KIND = 1, TYPE_CHILDREN, TYPE_NAME, TYPE_PRECISION = 5, TYPE_SCALE };
enum { STATISTICS_COUNT = 1, STATISTICS_TIMESTAMP = 9 };
enum { TIMESTAMP_MINIMUM = 1, TIMESTAMP_MAXIMUM, TIMESTAMP_MINIMUM_UTC, TIMESTAMP_MAXIMUM_UTC };
enum { WRITER_JAVA = 0 };
enum { CALENDAR_UNKNOWN, CALENDAR_JULIAN };

static void parse_stripe(OrcFile *file, Proto proto)
{
    OrcStripe stripe = {0};
    uint64_t *by_tag[] = {&stripe.offset, &stripe.index_size, &stripe.data_size,
                          &stripe.footer_size, &stripe.rows};
    while (proto_next(&proto)) {
        if (proto.tag - 1 < G_N_ELEMENTS(by_tag))
            *by_tag[proto.tag - 1] = proto.number;
    }
    /* Stripes follow one another, so that no bytes are read twice. */
    uint64_t start =
        file->stripes->len
            ? g_array_index(file->stripes, OrcStripe, file->stripes->len - 1).offset + 1
            : 0;
    uint64_t size = (uint64_t)weir_input_info(file->input)->size;
    for (size_t i = 0; i < 4; i++) {
        *proto.damaged |= *by_tag[i] > size || stripe.offset < start;
        size -= *by_tag[i];
    }
    g_array_append_val(file->stripes, stripe);
}

static void parse_type(OrcFile *file, Proto proto)
{
    OrcType type = {.children = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                    .names = g_ptr_array_new_with_free_func(g_free)};
    while (proto_next(&proto)) {
        if (proto.tag == TYPE_KIND) {
            type.kind = (OrcKind)MIN(proto.number, ORC_KIND_COUNT);
        } else if (proto.tag == TYPE_CHILDREN) {
            for (uint64_t child;
                 varint_read(&proto.inside, &child) && type.children->len <= MOST_TYPES;)
                g_array_append_vals(type.children, &(uint32_t){MIN(child, UINT32_MAX)}, 1);
        } else if (proto.tag == TYPE_NAME && type.names->len <= MOST_TYPES) {
            g_ptr_array_add(type.names, g_utf8_make_valid((const char *)proto.inside.at,
                                                          (gssize)cursor_left(&proto.inside)));
        } else if (proto.tag == TYPE_PRECISION) {
            type.precision = proto.number;
        } else if (proto.tag == TYPE_SCALE) {
            type.scale = proto.number;
        }
    }
    type.needs_survey = type.kind == ORC_TIMESTAMP || type.kind == ORC_INSTANT ||
                        (type.kind == ORC_DECIMAL && !type.precision);
    g_array_append_val(file->types, type);
    *proto.damaged |= file->types->len > MOST_TYPES;
}

static bool shows_nanoseconds_suffice(Proto statistics)
{
    int bounds = 0;
    while (proto_next(&statistics)) {
        if (statistics.tag == STATISTICS_COUNT && !statistics.number)
            return true;
        if (statistics.tag != STATISTICS_TIMESTAMP)
            continue;
        for (Proto range = proto_enter(&statistics); proto_next(&range);) {
            int64_t millis = zigzag_decode(range.number);
            if (range.tag <= TIMESTAMP_MAXIMUM_UTC &&
                (millis < -SAFE_MILLIS || millis > SAFE_MILLIS))
                return false;
            bounds += range.tag <= TIMESTAMP_MAXIMUM_UTC;
        }
    }
    return bounds >= 2;
}

static void apply_statistics(OrcFile *file, Proto footer)
{
    for (size_t position = 0; position < file->types->len && proto_next(&footer);) {
        if (footer.tag != FOOTER_STATISTICS)
            continue;
        OrcType *type = orc_type(file, position++);
        if (type->needs_survey && type->kind != ORC_DECIMAL)
            type->needs_survey = !shows_nanoseconds_suffice(proto_enter(&footer));
    }
}

/* A footer need not state the total. */
static bool counts_agree(const OrcFile *file, uint64_t total)
{
    uint64_t rows = total ? total : INT64_MAX - 1;
    bool possible = rows < INT64_MAX;
    for (size_t i = 0; i < file->stripes->len; i++)
        possible &=
            !__builtin_sub_overflow(rows, g_array_index(file->stripes, OrcStripe, i).rows, &rows);
    return possible && (!total || !rows);
}

static bool parse_footer(OrcFile *file, ByteCursor bytes, WeirError **error)
{
    bool damaged = false;
    uint64_t rows = 0;
    uint64_t writer = WRITER_JAVA;
    uint64_t calendar = CALENDAR_UNKNOWN;
    for (Proto footer = {bytes, &damaged}; proto_next(&footer);) {
        if (footer.tag == FOOTER_STRIPE)
            parse_stripe(file, proto_enter(&footer));
        else if (footer.tag == FOOTER_TYPE)
            parse_type(file, proto_enter(&footer));
        else if (footer.tag == FOOTER_ROWS)
            rows = footer.number;
        else if (footer.tag == FOOTER_WRITER)
            writer = footer.number;
        else if (footer.tag == FOOTER_CALENDAR)
            calendar = footer.number;
        else if (footer.tag == FOOTER_ENCRYPTION && cursor_left(&footer.inside))
            return weir_fail(error, "the ORC file has encrypted columns, which weir cannot read");
    }
    file->julian =
        calendar == CALENDAR_JULIAN || (calendar == CALENDAR_UNKNOWN && writer == WRITER_JAVA);
    apply_statistics(file, (Proto){bytes, &damaged});
    return (!damaged && file->types->len && counts_agree(file, rows)) ||
           orc_fail(error, "its footer is malformed");
}

static void apply_version(OrcFile *file, const uint64_t *version)
{
    file->short_decimals = version[0] == 1 && version[1] == DRAFT_MINOR_VERSION;
    if (version[0] && !file->short_decimals)
        weir_warn(file->context,
                  "ORC version %" G_GUINT64_FORMAT ".%" G_GUINT64_FORMAT
                  " is unknown, and is read as 0.12",
                  version[0], version[1]);
}

static bool read_tail(OrcFile *file, uint64_t size, WeirError **error)
{
    uint8_t tail[UINT8_MAX + 1];
    size_t held = MIN(size, sizeof tail);
    if (!weir_input_read_at(file->input, (int64_t)(size - held), tail, held, error))
        return false;
    size_t script_size = tail[held - 1];
    bool damaged = script_size >= held;
    uint64_t numbers[SCRIPT_VERSION] = {0};
    uint64_t version[2] = {0};
    size_t parts = 0;
    Proto script = {
        cursor_over(damaged ? tail : tail + held - 1 - script_size, damaged ? 0 : script_size),
        &damaged};
    while (proto_next(&script)) {
        if (script.tag < SCRIPT_VERSION)
            numbers[script.tag] = script.number;
        while (script.tag == SCRIPT_VERSION && parts < 2 && cursor_left(&script.inside))
            varint_read(&script.inside, &version[parts++]);
    }
    uint64_t end = size - 1 - script_size;
    uint64_t footer_size = numbers[SCRIPT_FOOTER_SIZE];
    if (damaged || !footer_size || footer_size > end ||
        numbers[SCRIPT_BLOCK_SIZE] > MOST_BLOCK_SIZE)
        return weir_fail(error, "this is not an ORC file, or it is cut short: it has no footer");
    file->block_size = numbers[SCRIPT_BLOCK_SIZE] ? numbers[SCRIPT_BLOCK_SIZE] : DEFAULT_BLOCK_SIZE;
    g_auto(OrcStream) footer = stream_open(file, end - footer_size, footer_size);
    apply_version(file, version);
    return orc_choose_codec(file, numbers[SCRIPT_CODEC], error) && stream_load(&footer, error) &&
           parse_footer(file, footer.bytes, error) && orc_build_schema(file, error);
}

static void clear_type(void *self)
{
    OrcType *type = self;
    g_array_unref(type->children);
    g_ptr_array_unref(type->names);
    g_free(type->child_fields);
}

OrcFile *orc_file_open(WeirContext *context, WeirInput *input, WeirError **error)
{
    OrcFile *file = g_new0(OrcFile, 1);
    *file = (OrcFile){context, input, .types = g_array_new(FALSE, FALSE, sizeof(OrcType)),
                      .stripes = g_array_new(FALSE, FALSE, sizeof(OrcStripe))};
    g_array_set_clear_func(file->types, clear_type);
    int64_t size = weir_input_info(input)->size;
    /* Hive writes an empty file for a bucket with no rows. */
    if (!size)
        file->schema = weir_schema_new(NULL, 0);
    else if (!read_tail(file, (uint64_t)size, error))
        g_clear_pointer(&file, orc_file_close);
    return file;
}

void orc_file_close(OrcFile *file)
{
    g_array_unref(file->types);
    g_array_unref(file->stripes);
    weir_schema_unref(file->schema);
    g_free(file);
}
