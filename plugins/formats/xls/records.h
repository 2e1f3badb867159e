/* The records of a BIFF stream, and the strings in them. A read past a record's end gives zeros
 * and sets `damaged`, so a caller checks once, after reading. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

enum { RECORD_END = 0x000a, RECORD_CONTINUE = 0x003c, RECORD_BEGIN = 0x0809 };

typedef struct {
    WeirText stream;   /* padded */
    bool unicode;      /* BIFF8; before it, text is in the code page */
    char encoding[16]; /* for iconv */
    uint16_t type;
    size_t at, end; /* what is left of the record */
    bool damaged;
} Records;

/* Moves to the record at `end`. False, with `damaged` set, if the stream has no whole one there. */
bool records_next(Records *records);
/* A little-endian integer of 1 to 8 bytes. These two go on into CONTINUE records. */
uint64_t records_read(Records *records, size_t size);
void records_skip(Records *records, size_t size);
/* Appends, as UTF-8, a string whose length takes `length_size` bytes. */
void records_read_string(Records *records, size_t length_size, WeirBuffer *out);
void records_set_code_page(Records *records, unsigned code_page);
