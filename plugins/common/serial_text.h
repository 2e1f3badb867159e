/* The chunker as a plain stream of UTF-8, for formats that a library parses from start to end. */
#pragma once

#include "jsonrows/scan.h"

/* Cuts after a byte that is never part of a longer character, in any encoding. */
static inline WeirCut serial_text_cut(G_GNUC_UNUSED void *unused, WeirText text, bool last)
{
    size_t size = text.size;
    while (!last && size && !strchr("\n ,>", text.data[size - 1]))
        size--;
    return (WeirCut){.size = size, .lines = json_count_lines(text.data, text.data + size)};
}

/* Sets the next chunk, loaded and perhaps empty; or NULL after the last. */
static inline bool serial_text_next(WeirChunker *chunker, WeirChunk **chunk, WeirError **error)
{
    if (!weir_chunker_next(chunker, chunk, error))
        return false;
    if (!*chunk || weir_chunk_load(*chunk, error))
        return true;
    g_clear_pointer(chunk, weir_chunk_unref);
    return false;
}
