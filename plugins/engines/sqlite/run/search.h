/* Narrows a join that has no equality to hash: an index of the stored rows for each of the item's
 * ranges. It only proposes rows, and the join still checks its conditions. So where an index cannot
 * be had, or a bound fails for a row that those may never reach, every row is proposed instead. */
#pragma once

#include "run/evaluate.h"
#include "run/store.h"

typedef struct Search Search;

/* Indexes the item's filled store the first time, if it can. */
bool search_open(Session *session, Item *item, GError **error);
void range_index_free(RangeIndex *index);

/* Looks up the rows of a frame. NULL if every stored row has to be tried for them. */
Search *search_new(Worker *worker, const Item *item, Frame *frame);
void search_free(Search *search);
/* Finds a row's candidates. False if they are so many that trying every stored row costs less. */
bool search_seek(Search *search, size_t row);
/* Gives each candidate once, in the store's order, and then 0. */
uint32_t search_next(Search *search);
