/* The families of cast_value(). `from` is neither dynamic nor json. */
#pragma once

#include "values/cast.h"

WeirText text_trimmed(WeirText text);
bool cast_to_number(const Cast *cast, const Value *value, Value *result);
bool cast_to_temporal(const Cast *cast, const Value *value, Value *result);
