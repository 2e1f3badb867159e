/* Which of weir's types a column gets. An annotation that is unknown, or does not suit the stored
 * type, leaves the values as they are stored. */
#include "leaf.h"

/* Far more than any system declares. */
#define MOST_DIGITS 1000

static void set_type(Leaf *leaf, WeirType type, Conversion conversion)
{
    leaf->field->type = type;
    leaf->conversion = conversion;
}

static bool describe_decimal(Leaf *leaf, const Annotation *annotation, WeirError **error)
{
    int64_t digits = MAX(annotation->precision, annotation->scale);
    if (annotation->precision < 1 || annotation->scale < 0 || digits > MOST_DIGITS)
        return weir_fail(error,
                         "column \"%s\" is a decimal(%" G_GINT64_FORMAT ",%" G_GINT64_FORMAT
                         "), which weir cannot read",
                         leaf->field->name, annotation->precision, annotation->scale);
    leaf->scale = (int)annotation->scale;
    if (digits > WEIR_MAX_PRECISION && leaf->physical >= PHYSICAL_BYTES) {
        set_type(leaf, WEIR_TEXT, CONVERT_LONG_DECIMAL);
        return true;
    }
    if (digits > WEIR_MAX_PRECISION)
        return fail_damaged(error, "an integer column is declared a decimal of over 38 digits");
    set_type(leaf, WEIR_DECIMAL, CONVERT_DECIMAL);
    leaf->field->precision = (int32_t)digits;
    leaf->field->scale = leaf->scale;
    return true;
}

static void describe_integer(Leaf *leaf, const Annotation *annotation)
{
    WeirType type = leaf->physical == PHYSICAL_INT64 ? WEIR_INT64
                    : annotation->bits == 8          ? WEIR_INT8
                    : annotation->bits == 16         ? WEIR_INT16
                                                     : WEIR_INT32;
    set_type(leaf, annotation->is_signed ? type : type + (WEIR_UINT8 - WEIR_INT8),
             type < WEIR_INT32 ? CONVERT_INTEGER : CONVERT_NOTHING);
}

static void describe_clock(Leaf *leaf, const Annotation *annotation)
{
    if (annotation->unit < UNIT_MILLIS || annotation->unit > UNIT_NANOS)
        return;
    WeirType type = annotation->logical == LOGICAL_TIME ? WEIR_TIME
                    : annotation->utc                   ? WEIR_TIMESTAMPTZ
                                                        : WEIR_TIMESTAMP;
    set_type(leaf, type, leaf->physical == PHYSICAL_INT32 ? CONVERT_INTEGER : CONVERT_NOTHING);
    leaf->field->unit = (WeirUnit)(annotation->unit * WEIR_MILLIS);
}

static void describe_from_integer(Leaf *leaf, const Annotation *annotation)
{
    if (annotation->logical == LOGICAL_INTEGER)
        describe_integer(leaf, annotation);
    else if (annotation->logical == LOGICAL_TIME || annotation->logical == LOGICAL_TIMESTAMP)
        describe_clock(leaf, annotation);
    else if (annotation->logical == LOGICAL_DATE && leaf->physical == PHYSICAL_INT32)
        set_type(leaf, WEIR_DATE, CONVERT_NOTHING);
}

static void describe_from_bytes(Leaf *leaf, int64_t logical)
{
    if (logical == LOGICAL_STRING || logical == LOGICAL_ENUM)
        leaf->field->type = WEIR_TEXT;
    else if (logical == LOGICAL_JSON)
        leaf->field->type = WEIR_JSON;
    else if (logical == LOGICAL_UUID && leaf->width == 16)
        set_type(leaf, WEIR_UUID, CONVERT_NOTHING);
    else if (logical == LOGICAL_FLOAT16 && leaf->width == 2)
        set_type(leaf, WEIR_FLOAT32, CONVERT_FLOAT16);
    else if (logical == LOGICAL_INTERVAL && leaf->width == 12)
        set_type(leaf, WEIR_TEXT, CONVERT_INTERVAL);
}

bool leaf_describe(Leaf *leaf, const SchemaElement *element, WeirError **error)
{
    static const struct {
        size_t width;
        WeirType type;
        Conversion conversion;
    } stored[] = {
        [PHYSICAL_BOOLEAN] = {1, WEIR_BOOL},
        [PHYSICAL_INT32] = {4, WEIR_INT32},
        [PHYSICAL_INT64] = {8, WEIR_INT64},
        [PHYSICAL_INT96] = {12, WEIR_TIMESTAMP, CONVERT_INT96},
        [PHYSICAL_FLOAT] = {4, WEIR_FLOAT32},
        [PHYSICAL_DOUBLE] = {8, WEIR_FLOAT64},
        [PHYSICAL_BYTES] = {0, WEIR_BINARY},
        [PHYSICAL_FIXED] = {0, WEIR_BINARY, CONVERT_FIXED_BYTES},
    };
    bool fixed = element->physical == PHYSICAL_FIXED;
    if ((uint64_t)element->physical > PHYSICAL_FIXED ||
        (fixed && (element->length < 1 || element->length > INT32_MAX)))
        return weir_fail(error, "column \"%s\" has no type that weir knows", leaf->field->name);
    leaf->physical = (Physical)element->physical;
    leaf->width = fixed ? (size_t)element->length : stored[leaf->physical].width;
    set_type(leaf, stored[leaf->physical].type, stored[leaf->physical].conversion);

    const Annotation *annotation = &element->annotation;
    bool integer = leaf->physical == PHYSICAL_INT32 || leaf->physical == PHYSICAL_INT64;
    bool bytes = leaf->physical >= PHYSICAL_BYTES;
    if (annotation->logical == LOGICAL_DECIMAL && (integer || bytes))
        return describe_decimal(leaf, annotation, error);
    if (integer)
        describe_from_integer(leaf, annotation);
    else if (bytes)
        describe_from_bytes(leaf, annotation->logical);
    else if (leaf->physical == PHYSICAL_INT96)
        leaf->field->unit = WEIR_MICROS;
    return true;
}
