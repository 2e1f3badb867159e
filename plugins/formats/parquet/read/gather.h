/* Moving decoded values into their rows. */
#ifndef PARQUET_GATHER_H
#define PARQUET_GATHER_H

#include "../format.h"

/* Adds `count` byte arrays, which end at ends[1] and on, and returns where their bytes go. */
char *column_extend(WeirColumn *column, const int32_t *ends, size_t count);

/* Appends dictionary entries. False if an index is out of range, or the column would be too big. */
bool column_gather(WeirColumn *column, const WeirColumn *dictionary, const uint32_t *indices,
                   size_t count);

/* Makes a column without NULLs `length` rows long, with its values where the bitmap has ones. */
void column_spread(WeirColumn *column, const uint8_t *bitmap, size_t length);

#endif
