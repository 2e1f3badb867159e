/* What Avro's reader and writer share: the object container file. */
#ifndef WEIR_AVRO_H
#define WEIR_AVRO_H

#include "blocks/varint.h"

#include <glib.h>
#include <weir/autoptr.h>

#define AVRO_MAGIC "Obj\1"
#define AVRO_SYNC_SIZE 16
#define AVRO_SCHEMA_KEY "avro.schema"
#define AVRO_CODEC_KEY "avro.codec"
/* The property of a field that keeps a name which Avro does not allow. */
#define AVRO_ORIGINAL_NAME "weir.name"

/* In the order of the writer's choices. */
typedef enum {
    AVRO_UNCOMPRESSED,
    AVRO_DEFLATE,
    AVRO_SNAPPY,
    AVRO_ZSTD,
    AVRO_BZIP2,
    AVRO_XZ,
    AVRO_CODEC_COUNT,
} AvroCodec;

/* As a file's header has it. */
const char *avro_codec_name(AvroCodec codec);
/* Both append to `out`, and need a codec. */
bool avro_compress(AvroCodec codec, WeirText rows, WeirBuffer *out, WeirError **error);
bool avro_decompress(AvroCodec codec, WeirText block, WeirBuffer *out, WeirError **error);

/* Decompresses one block a little at a time. NULL for a codec that cannot. */
typedef struct AvroInflater AvroInflater;

AvroInflater *avro_inflater_new(AvroCodec codec);
/* Moves `in` on, and appends up to `room` bytes. Sets `ended` if the block may end here. False for
 * damaged data. */
bool avro_inflate(AvroInflater *inflater, WeirText *in, WeirBuffer *out, size_t room, bool *ended);
void avro_inflater_free(AvroInflater *inflater);

/* The logical types for times and timestamps, ending with a NULL name. */
typedef struct {
    const char *name;
    WeirType type;
    WeirUnit unit;
} AvroMoment;

extern const AvroMoment avro_moments[];

/* The schema of a file of these rows, for free(). Warns of each name that it must change. */
char *avro_spell_schema(WeirContext *context, const WeirSchema *schema);
/* Appends the rows in that schema's encoding. */
bool avro_encode_rows(const WeirBatch *batch, WeirBuffer *out, WeirError **error);

extern const WeirSourceClass avro_reader;
extern const WeirWriterClass avro_writer;

#endif
