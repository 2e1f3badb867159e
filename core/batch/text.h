/* What the conversions to and from text share. */
#pragma once

#include <glib.h>
#include <weir/values.h>

static inline bool cell_is_null(WeirCell cell)
{
    return cell.tag == WEIR_CELL_BARE || weir_cell_kind(cell) == WEIR_CELL_NULL;
}

/* For cells as well as for typed columns. */
static inline bool column_row_is_null(const WeirColumn *column, size_t row)
{
    return column->type == WEIR_CELLS ? cell_is_null(((const WeirCell *)column->values)[row])
                                      : weir_column_is_null(column, row);
}

void text_append_base64(WeirBuffer *out, WeirText bytes);
/* Appends the text with each byte that is not UTF-8 as \xNN. */
void text_append_repaired(WeirBuffer *out, WeirText text);
/* As weir_column_append_parsed(), reading local times in `zone`. */
bool text_parse_into(WeirColumn *column, const WeirField *field, WeirText text, GTimeZone *zone);
/* Appends NULL in place of a value that does not fit the field, and says why. `misfit` may be
 * NULL. */
void text_refuse(WeirColumn *column, const WeirField *field, WeirText text, WeirMisfit misfit,
                 void *data);
/* Likewise, for a row that is NULL already. */
void text_report(size_t row, const WeirField *field, WeirText text, WeirMisfit misfit, void *data);
