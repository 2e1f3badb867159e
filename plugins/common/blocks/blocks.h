/* Blocks that are compressed and decompressed in one call, as the pages of binary formats are.
 * Each codec is a file of its own in a static library, so a module loads only the libraries of the
 * codecs that it names. Every call is safe in any thread. */
#ifndef WEIR_BLOCKS_H
#define WEIR_BLOCKS_H

#include <weir/base.h>

/* No block is larger, before or after compression. */
#define BLOCK_MAX_SIZE ((size_t)0x7E000000)

typedef enum { BLOCK_DECODED, BLOCK_NEEDS_ROOM, BLOCK_DAMAGED } BlockOutcome;

typedef struct {
    const char *name;
    /* `room` is enough for any data. Returns the count of bytes written, or 0. */
    size_t (*encode)(WeirText data, char *out, size_t room);
    /* Writes at most `*size` bytes, and sets it to their count. */
    BlockOutcome (*decode)(WeirText data, char *out, size_t *size);
} BlockCodec;

/* The comments give each codec's key in meson's `blocks`. */
extern const BlockCodec block_snappy;    /* snappy */
extern const BlockCodec block_deflate;   /* deflate: raw, with no header */
extern const BlockCodec block_zlib;      /* deflate */
extern const BlockCodec block_gzip;      /* deflate: one member or several */
extern const BlockCodec block_zstd;      /* zstd */
extern const BlockCodec block_brotli;    /* brotli */
extern const BlockCodec block_lz4;       /* lz4: a raw block */
extern const BlockCodec block_lz4_frame; /* lz4 */
extern const BlockCodec block_lzo;       /* lzo: raw LZO1X, which cannot be compressed */
extern const BlockCodec block_bzip2;     /* bzip2 */
extern const BlockCodec block_xz;        /* xz */

/* Appends the compressed block. */
bool block_compress(const BlockCodec *codec, WeirText data, WeirBuffer *out, WeirError **error);
/* Fails unless the block holds exactly `size` bytes. */
bool block_decompress(const BlockCodec *codec, WeirText data, void *out, size_t size,
                      WeirError **error);
/* Appends a block of unknown size, and fails if it holds more than `cap` bytes. Memory follows what
 * the block holds and not the cap, so this is also the call for a large size that a file declares.
 * It is quickest with a buffer that is used again. */
bool block_decompress_up_to(const BlockCodec *codec, WeirText data, size_t cap, WeirBuffer *out,
                            WeirError **error);

/* For a Snappy block that is too large to hold. `elements` are some of what follows its size, and
 * `out` ends with what earlier ones gave. Appends up to `room` bytes, and stops before an element
 * that is cut short, does not fit or is damaged. Returns how many bytes of `elements` it took. */
size_t block_snappy_decode_part(WeirText elements, WeirBuffer *out, size_t room);

#endif
