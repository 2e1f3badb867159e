/* key=value folders, as Hive and Spark write them. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

/* A row of cells for each WeirEntry; NULL if no URL has such a folder. */
WeirBatch *partitions_of(const GArray *entries);
/* The batch with one row of `partitions` added to each of its rows. Its own columns come first,
 * and win where the names are the same. */
WeirBatch *partitions_attach(const WeirBatch *batch, const WeirBatch *partitions, size_t row);
/* Appends "key=value/". Neither can name another folder, whatever it holds. `value` may be NULL. */
void partitions_append_folder(WeirBuffer *path, const char *key, const WeirText *value);
