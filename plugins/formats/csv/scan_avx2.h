/* Vector kernels for plain dialects, 64 bytes at a time. Call them only if weir_has_avx2(), on
 * padded text. Their portable twins are record_scan() and the loops built on it. */
#pragma once

#include "dialect.h"

#ifdef __x86_64__
#define HAVE_SCAN_AVX2 1
#else
#define HAVE_SCAN_AVX2 0
#endif

/* Marks, in FieldIndex.ends, a field with doubled quotes. */
#define FIELD_ESCAPED 0x80000000u

/* Arrays of uint32_t. The LF of a CRLF counts as a record of one empty field. */
typedef struct {
    WeirBuffer ends;    /* field i lies between ends[i] and ends[i + 1]; ends[0] is one before 0 */
    WeirBuffer records; /* for each record, the number of fields up to its end */
    WeirBuffer breaks;  /* for each line end inside quotes, the number of its field */
} FieldIndex;

/* The whole records at the start of the text, which must not end between a CR and its LF. Empty
 * lines count as rows only if `empty_rows`. */
WeirCut scan_cut_avx2(const Dialect *dialect, WeirText text, bool empty_rows);
/* False if text follows a closing quote, or a quote stays open. The text ends in a line end. */
bool scan_index_avx2(const Dialect *dialect, WeirText text, FieldIndex *index);
/* Sets a bit for each byte that is a line end, the quote or the delimiter's first. */
void scan_special_avx2(const Dialect *dialect, WeirText text, uint64_t *bits);
