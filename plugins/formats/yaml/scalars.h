/* What YAML's scalars mean, and how to write them so that every reader agrees. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

/* Appends an unquoted scalar as JSON, with NaN and Infinity bare. Where YAML 1.1 and 1.2 disagree,
 * or a number would lose its spelling, it stays text: NO, 01234, +49, 1E5, 0x1F, 1_000, 12:30. */
void scalar_append_as_json(WeirBuffer *out, WeirText plain);
/* Whether text looks like a number that is a code, such as 01234 or +49. */
bool scalar_is_numeric_code(WeirText text);

void scalar_append_text(WeirBuffer *out, WeirText text);
/* Takes a number in JSON's grammar. */
void scalar_append_number(WeirBuffer *out, WeirText number);
