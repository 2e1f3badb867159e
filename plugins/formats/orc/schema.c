/* ORC's types as fields. */
#include "orc.h"

#define MOST_BRANCHES 256

static const WeirField fields[ORC_KIND_COUNT] = {
    [ORC_BOOLEAN] = {.type = WEIR_BOOL},
    [ORC_BYTE] = {.type = WEIR_INT8},
    [ORC_SHORT] = {.type = WEIR_INT16},
    [ORC_INT] = {.type = WEIR_INT32},
    [ORC_LONG] = {.type = WEIR_INT64},
    [ORC_FLOAT] = {.type = WEIR_FLOAT32},
    [ORC_DOUBLE] = {.type = WEIR_FLOAT64},
    [ORC_STRING] = {.type = WEIR_TEXT},
    [ORC_BINARY] = {.type = WEIR_BINARY},
    [ORC_TIMESTAMP] = {.type = WEIR_TIMESTAMP, .unit = WEIR_NANOS},
    [ORC_LIST] = {.type = WEIR_JSON, .shape = WEIR_SHAPE_LIST},
    [ORC_MAP] = {.type = WEIR_JSON, .shape = WEIR_SHAPE_MAP},
    [ORC_STRUCT] = {.type = WEIR_JSON, .shape = WEIR_SHAPE_STRUCT},
    [ORC_UNION] = {.type = WEIR_JSON},
    [ORC_DECIMAL] = {.type = WEIR_DECIMAL},
    [ORC_DATE] = {.type = WEIR_DATE},
    [ORC_VARCHAR] = {.type = WEIR_TEXT},
    [ORC_CHAR] = {.type = WEIR_TEXT},
    [ORC_INSTANT] = {.type = WEIR_TIMESTAMPTZ, .unit = WEIR_NANOS},
    [ORC_GEOMETRY] = {.type = WEIR_BINARY, .native = "orc:geometry"},
    [ORC_GEOGRAPHY] = {.type = WEIR_BINARY, .native = "orc:geography"},
};

static bool is_well_formed(const OrcType *type)
{
    size_t children = type->children->len;
    switch (type->kind) {
    case ORC_LIST:
        return children == 1;
    case ORC_MAP:
        return children == 2;
    case ORC_STRUCT:
        return children == type->names->len && children <= WEIR_MAX_COLUMNS;
    case ORC_UNION:
        return children <= MOST_BRANCHES;
    case ORC_DECIMAL:
        return !children && type->precision <= WEIR_MAX_PRECISION &&
               type->scale <= WEIR_MAX_PRECISION;
    default:
        return !children;
    }
}

/* Types are listed parents first, so each child must be the next one not yet seen. */
static bool check_tree(OrcFile *file, size_t *next, int depth, WeirError **error)
{
    if (depth > WEIR_MAX_NESTING)
        return weir_fail(error, "types are nested more than %d deep", WEIR_MAX_NESTING);
    OrcType *type = orc_type(file, (*next)++);
    if (type->kind == ORC_KIND_COUNT)
        return weir_fail(error, "the file has an ORC type that weir does not know");
    if (!is_well_formed(type))
        return orc_fail(error, "a type is malformed");
    type->field = fields[type->kind];
    if (type->kind == ORC_DECIMAL) {
        type->field.precision = (int32_t)MAX(type->precision, type->scale);
        type->field.scale = (int32_t)type->scale;
    }
    for (size_t i = 0; i < type->children->len; i++) {
        if (orc_child(type, i) != *next || *next == file->types->len)
            return orc_fail(error, "its types do not form a tree");
        if (!check_tree(file, next, depth + 1, error))
            return false;
    }
    return true;
}

static void adopt_children(const OrcFile *file, OrcType *type)
{
    type->child_fields = g_new(WeirField, type->children->len);
    for (size_t i = 0; i < type->children->len; i++) {
        WeirField *child = &type->child_fields[i];
        adopt_children(file, orc_type(file, orc_child(type, i)));
        *child = orc_type(file, orc_child(type, i))->field;
        child->name = type->kind == ORC_STRUCT ? type->names->pdata[i]
                      : type->kind != ORC_MAP  ? "item"
                      : i                      ? "value"
                                               : "key";
    }
    if (type->field.shape != WEIR_SHAPE_ANY) {
        type->field.children = type->child_fields;
        type->field.child_count = type->children->len;
    }
}

bool orc_build_schema(OrcFile *file, WeirError **error)
{
    size_t reached = 0;
    if (!check_tree(file, &reached, 0, error))
        return false;
    g_array_set_size(file->types, (unsigned)reached);
    if (!orc_survey(file, error))
        return false;
    OrcType *root = orc_type(file, 0);
    adopt_children(file, root);
    root->field.name = "value";
    file->schema = root->kind == ORC_STRUCT
                       ? weir_schema_new(root->child_fields, root->children->len)
                       : weir_schema_new(&root->field, 1);
    return true;
}
