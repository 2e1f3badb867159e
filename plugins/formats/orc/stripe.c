/* Reads a stripe's footer, which says where each stream lies and how each column is encoded. */
#include "stripe.h"
#include "proto.h"

enum { STRIPE_STREAM = 1, STRIPE_ENCODING, STRIPE_ZONE };
enum { STREAM_KIND = 1, STREAM_COLUMN, STREAM_SIZE, STREAM_TAGS };
enum { ENCODING_KIND = 1, ENCODING_DICTIONARY_SIZE, ENCODING_TAGS };
enum { HAS_DICTIONARY = 1, IS_VERSION2 = 2, ENCODING_KINDS = 4 };

static void parse_numbers(Proto proto, uint64_t *by_tag, size_t count)
{
    while (proto_next(&proto)) {
        if (proto.tag < count)
            by_tag[proto.tag] = proto.number;
    }
}

static void parse_stream(StripeReader *stripe, Proto proto, uint64_t *offset, uint64_t end)
{
    const OrcFile *file = stripe->file;
    uint64_t numbers[STREAM_TAGS] = {0};
    parse_numbers(proto, numbers, STREAM_TAGS);
    *proto.damaged |= numbers[STREAM_SIZE] > end - *offset;
    if (!*proto.damaged && numbers[STREAM_KIND] < STREAM_KINDS &&
        numbers[STREAM_COLUMN] < file->types->len) {
        OrcColumn *column = &stripe->columns[numbers[STREAM_COLUMN]];
        column->streams[numbers[STREAM_KIND]].stream =
            stream_open(file, *offset, numbers[STREAM_SIZE]);
        column->has_nulls |= numbers[STREAM_KIND] == STREAM_PRESENT && numbers[STREAM_SIZE];
    }
    *offset += numbers[STREAM_SIZE];
}

static void parse_encoding(OrcColumn *column, Proto proto)
{
    uint64_t numbers[ENCODING_TAGS] = {0};
    parse_numbers(proto, numbers, ENCODING_TAGS);
    *proto.damaged |= numbers[ENCODING_KIND] >= ENCODING_KINDS;
    column->has_dictionary = numbers[ENCODING_KIND] & HAS_DICTIONARY;
    column->dictionary_size = numbers[ENCODING_DICTIONARY_SIZE];
    for (size_t kind = 0; kind < STREAM_KINDS; kind++)
        column->streams[kind].version2 = numbers[ENCODING_KIND] & IS_VERSION2;
    column->streams[STREAM_DATA].is_signed = !column->has_dictionary;
    column->streams[STREAM_SECONDARY].is_signed = column->type->kind == ORC_DECIMAL;
}

static bool parse_footer(StripeReader *stripe, const OrcStripe *place, WeirError **error)
{
    uint64_t offset = place->offset;
    uint64_t end = offset + place->index_size + place->data_size;
    g_auto(OrcStream) stored = stream_open(stripe->file, end, place->footer_size);
    if (!stream_load(&stored, error))
        return false;
    bool damaged = false;
    size_t encoded = 0;
    for (Proto footer = {stored.bytes, &damaged}; proto_next(&footer);) {
        if (footer.tag == STRIPE_STREAM)
            parse_stream(stripe, proto_enter(&footer), &offset, end);
        else if (footer.tag == STRIPE_ENCODING && encoded < stripe->file->types->len)
            parse_encoding(&stripe->columns[encoded++], proto_enter(&footer));
        else if (footer.tag == STRIPE_ZONE && !stripe->zone)
            stripe->zone = g_strndup((const char *)footer.inside.at, cursor_left(&footer.inside));
    }
    return (!damaged && encoded == stripe->file->types->len) ||
           orc_fail(error, "a stripe's footer is malformed");
}

StripeReader *stripe_open(const OrcFile *file, const OrcStripe *place, WeirError **error)
{
    g_autoptr(StripeReader) stripe = g_new0(StripeReader, 1);
    stripe->file = file;
    stripe->columns = g_new0(OrcColumn, file->types->len);
    for (size_t i = 0; i < file->types->len; i++) {
        stripe->columns[i].type = orc_type(file, i);
        for (size_t kind = 0; kind < STREAM_KINDS; kind++)
            stripe->columns[i].streams[kind].stream = stream_open(file, 0, 0);
    }
    return parse_footer(stripe, place, error) ? g_steal_pointer(&stripe) : NULL;
}

void stripe_close(StripeReader *stripe)
{
    if (!stripe)
        return;
    for (size_t i = 0; i < stripe->file->types->len; i++) {
        for (size_t kind = 0; kind < STREAM_KINDS; kind++)
            runs_clear(&stripe->columns[i].streams[kind]);
        weir_column_unref(stripe->columns[i].dictionary);
    }
    orc_clock_free(stripe->clock);
    weir_buffer_clear(&stripe->scratch);
    g_free(stripe->zone);
    g_free(stripe->columns);
    g_free(stripe);
}
