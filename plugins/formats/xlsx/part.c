#include "part.h"

#include <isa-l/igzip_lib.h>

struct Part {
    zip_file_t *file;
    char *name;
    bool deflated; /* otherwise libzip decodes and verifies it */
    uint32_t checksum;
    struct inflate_state state;
    uint8_t input[64 << 10];
};

/* Names ignore case, and some writers put backslashes in them. */
static zip_int64_t locate(zip_t *package, const char *name)
{
    zip_int64_t index = zip_name_locate(package, name, 0);
    if (index < 0)
        index = zip_name_locate(package, name, ZIP_FL_NOCASE);
    if (index >= 0)
        return index;
    g_autofree char *other = g_strdelimit(g_strdup(name), "/", '\\');
    return zip_name_locate(package, other, ZIP_FL_NOCASE);
}

bool part_exists(zip_t *package, const char *name)
{
    return locate(package, name) >= 0;
}

Part *part_open(zip_t *package, const char *name, GError **error)
{
    zip_int64_t index = locate(package, name);
    zip_stat_t entry;
    if (index < 0 || zip_stat_index(package, (zip_uint64_t)index, 0, &entry)) {
        weir_fail(error, "the workbook lacks its part %s", name);
        return NULL;
    }
    bool deflated = entry.comp_method == ZIP_CM_DEFLATE;
    zip_file_t *file = zip_fopen_index(package, entry.index, deflated ? ZIP_FL_COMPRESSED : 0);
    if (!file) {
        weir_fail(error, "cannot open %s: %s", name, zip_strerror(package));
        return NULL;
    }
    Part *part = g_new(Part, 1);
    part->file = file;
    part->name = g_strdup(name);
    part->deflated = deflated;
    part->checksum = entry.crc;
    isal_inflate_init(&part->state);
    part->state.crc_flag = ISAL_GZIP_NO_HDR;
    return part;
}

static ptrdiff_t read_stored(Part *part, void *data, size_t size, GError **error)
{
    zip_int64_t count = zip_fread(part->file, data, size);
    if (count < 0)
        weir_fail(error, "cannot read %s: %s", part->name, zip_file_strerror(part->file));
    return count;
}

ptrdiff_t part_read(Part *part, char *data, size_t size, GError **error)
{
    if (!part->deflated)
        return read_stored(part, data, size, error);
    struct inflate_state *state = &part->state;
    state->next_out = (uint8_t *)data;
    state->avail_out = (uint32_t)size;
    bool damaged = false;
    while (!damaged && state->avail_out == size && state->block_state != ISAL_BLOCK_FINISH) {
        ptrdiff_t count = state->avail_in;
        if (!count) {
            count = read_stored(part, part->input, sizeof part->input, error);
            if (count < 0)
                return -1;
            state->next_in = part->input;
            state->avail_in = (uint32_t)count;
        }
        damaged = isal_inflate(state) != ISAL_DECOMP_OK ||
                  (!count && state->avail_out == size && state->block_state != ISAL_BLOCK_FINISH);
    }
    if (damaged || (state->block_state == ISAL_BLOCK_FINISH && state->crc != part->checksum)) {
        weir_fail(error, "the workbook is damaged in %s", part->name);
        return -1;
    }
    return (ptrdiff_t)(size - state->avail_out);
}

void part_close(Part *part)
{
    zip_fclose(part->file);
    g_free(part->name);
    g_free(part);
}
