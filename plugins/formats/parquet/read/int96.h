/* An INT96 holds nanoseconds of any year; 64 bits hold either the nanoseconds or the years. */
#ifndef PARQUET_INT96_H
#define PARQUET_INT96_H

#include "row_group.h"

/* Gives each INT96 column the type that holds all its values: microseconds, else nanoseconds, else
 * text. This reads those columns, unless the file is Spark's, which has only microseconds. */
bool int96_choose_types(Scan *scan, WeirContext *context, WeirError **error);

#endif
