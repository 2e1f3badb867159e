/* Writes a zip file front to back, from stretches that were deflated apart, on any thread. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

typedef struct {
    uint64_t size; /* before deflating */
    uint32_t checksum;
} Stretch;

/* Appends deflate blocks that others may follow. */
bool zip_deflate(WeirText text, WeirBuffer *out, Stretch *stretch, GError **error);

/* Set `output`, and leave the rest zeros. */
typedef struct {
    WeirOutput *output;
    WeirBuffer directory;
    uint16_t members;
    const char *name; /* of the open member */
    int64_t start, data_start;
    Stretch whole;
} ZipWriter;

bool zip_begin_member(ZipWriter *zip, const char *name, GError **error);
bool zip_add_deflated(ZipWriter *zip, WeirText deflated, Stretch stretch, GError **error);
bool zip_add_text(ZipWriter *zip, const char *text, GError **error);
bool zip_end_member(ZipWriter *zip, GError **error);
bool zip_finish(ZipWriter *zip, GError **error);
void zip_writer_clear(ZipWriter *zip);
