/* Gathers rows of named cells into batches, for sources whose rows each name their own columns.
 *
 * A batch has the columns that its rows name, in order of first appearance. It ends early when it
 * would be mostly NULLs, so sparse input costs time and memory in step with its size. One thread
 * at a time; reuse an instance for many batches, for it remembers names. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct CellKey CellKey;

enum { KEY_LABEL_SIZE = 64 };

/* The key that came next last time, and the bytes that announced it. For the source's own use. */
typedef struct {
    CellKey *key;
    uint32_t size;
    uint32_t lines;
    char label[KEY_LABEL_SIZE];
} KeyGuess;

struct CellKey {
    uint64_t last_row; /* the stamp of the last row that named it */
    bool wanted;
    KeyGuess next;
    WeirText name;     /* with a NUL after it */
    uint64_t repeated; /* the stamp of the last row that named it twice */
    uint32_t repeats;  /* how often that row did */
    WeirCell *cells;
};

typedef struct {
    CellKey *key;
    WeirCell cell;
} CellEntry;

/* The members are public only so that a decoder's inner loop can be inlined. */
typedef struct {
    CellEntry *entries; /* of every row in the batch, then of the open row */
    size_t entry_count;
    size_t entry_capacity;
    size_t kept_entries;
    uint64_t stamp;       /* of the open row */
    uint64_t first_stamp; /* of the batch's first row */
    KeyGuess first;

    WeirChunk *chunk; /* what cells point into; or NULL */
    WeirBuffer copies;
    const WeirHints *hints;
    GHashTable *keys;
    GPtrArray *named; /* keys of the batch, wanted or not */
    size_t kept_names;
    WeirBuffer places;
    GArray *faults;
    GStringChunk *fault_texts;
    WeirSchema *schema; /* the last batch's */
} CellRows;

/* The hints, which may be NULL, must outlive it. */
CellRows *cell_rows_new(const WeirHints *hints);
void cell_rows_free(CellRows *rows);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(CellRows, cell_rows_free)

/* The key lives until the batch is taken. The name must be valid UTF-8 with no NUL. */
CellKey *cell_rows_key(CellRows *rows, WeirText name);
/* A cell of a copy of the text, for text that is not in `chunk`. */
WeirCell cell_rows_copy(CellRows *rows, WeirCellKind kind, WeirText text);
CellKey *cell_rows_admit(CellRows *rows, CellKey *key);

/* Adds to the open row. A name that the row has already becomes name_2, name_3... */
static inline void cell_rows_add(CellRows *rows, CellKey *key, WeirCell cell)
{
    bool in_an_earlier_row = key->last_row - rows->first_stamp < rows->stamp - rows->first_stamp;
    if (G_UNLIKELY(!in_an_earlier_row))
        key = cell_rows_admit(rows, key);
    key->last_row = rows->stamp;
    rows->entries[rows->entry_count] = (CellEntry){key, cell};
    rows->entry_count += key->wanted;
}

/* Whether the open row has more than WEIR_MAX_COLUMNS names. */
bool cell_rows_too_wide(const CellRows *rows);
/* Whether the open row belongs in this batch. If not, drop it, take the batch and add it again. */
bool cell_rows_fits(const CellRows *rows);
/* Each ends the open row. Rows and lines are counted from 1, and never fall within a batch. */
void cell_rows_keep(CellRows *rows, int64_t row, int64_t line);
void cell_rows_drop(CellRows *rows);
/* Notes a bad row, with the text that it was read from. */
void cell_rows_fault(CellRows *rows, int64_t row, int64_t line, const char *message, WeirText text);

/* Whether the batch should be taken before another row is opened. */
bool cell_rows_full(const CellRows *rows);
/* The rows and faults so far, or NULL if there are none. No row may be open. */
WeirBatch *cell_rows_take(CellRows *rows);
