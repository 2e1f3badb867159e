/* Narrows a join that has no equality to hash: an index of the stored rows for each of the item's
 * ranges. It only proposes rows, and the join still checks its conditions. So where an index cannot
 * be had, or a bound fails for a row that those may never reach, every row is proposed instead. */
#pragma once

#include "run/evaluate.h"
#include "run/store.h"

typedef struct Search Search;

/* Indexes the item's filled store the first time, if it can. */
bool search_open(Item *item, GError **error);
void range_index_free(RangeIndex *index);

/* For a store with an index. A caller that may stop at the first match is `hasty`. */
Search *search_new(const Store *store, bool hasty);
void search_free(Search *search);
/* Computes what each row of the frame seeks; false if that fails. */
bool search_prepare(Search *search, Worker *worker, Frame *frame);
void search_seek_row(Search *search, size_t row);
/* Takes a result of function_pack, which has to outlast the look-up. */
void search_seek_packed(Search *search, WeirText packed);
/* Gives each candidate once, in the store's order, and then 0. */
uint32_t search_next(Search *search);
