#include "format.h"

/* By the number of the converted type. */
static const Annotation converted_types[] = {
    {LOGICAL_STRING},
    {LOGICAL_MAP},
    {LOGICAL_MAP},
    {LOGICAL_LIST},
    {LOGICAL_ENUM},
    {LOGICAL_DECIMAL},
    {LOGICAL_DATE},
    {LOGICAL_TIME, .unit = UNIT_MILLIS, .utc = true},
    {LOGICAL_TIME, .unit = UNIT_MICROS, .utc = true},
    {LOGICAL_TIMESTAMP, .unit = UNIT_MILLIS, .utc = true},
    {LOGICAL_TIMESTAMP, .unit = UNIT_MICROS, .utc = true},
    {LOGICAL_INTEGER, .bits = 8},
    {LOGICAL_INTEGER, .bits = 16},
    {LOGICAL_INTEGER, .bits = 32},
    {LOGICAL_INTEGER, .bits = 64},
    {LOGICAL_INTEGER, .bits = 8, .is_signed = true},
    {LOGICAL_INTEGER, .bits = 16, .is_signed = true},
    {LOGICAL_INTEGER, .bits = 32, .is_signed = true},
    {LOGICAL_INTEGER, .bits = 64, .is_signed = true},
    {LOGICAL_JSON},
    {LOGICAL_BSON},
    {LOGICAL_INTERVAL},
};

Annotation annotation_from_converted(int64_t converted)
{
    return (uint64_t)converted < G_N_ELEMENTS(converted_types) ? converted_types[converted]
                                                               : (Annotation){LOGICAL_NONE};
}

/* The specification has writers give local times the converted type of UTC ones. */
int annotation_to_converted(const Annotation *annotation)
{
    for (size_t i = 0; i < G_N_ELEMENTS(converted_types); i++) {
        const Annotation *known = &converted_types[i];
        if (known->logical == annotation->logical && known->unit == annotation->unit &&
            known->bits == annotation->bits && known->is_signed == annotation->is_signed)
            return (int)i;
    }
    return -1;
}

const BlockCodec *codec_blocks(int64_t codec)
{
    static const BlockCodec *const codecs[] = {
        [CODEC_SNAPPY] = &block_snappy,  [CODEC_GZIP] = &block_gzip, [CODEC_BROTLI] = &block_brotli,
        [CODEC_LZ4_HADOOP] = &block_lz4, [CODEC_ZSTD] = &block_zstd, [CODEC_LZ4] = &block_lz4,
    };
    return (uint64_t)codec < G_N_ELEMENTS(codecs) ? codecs[codec] : NULL;
}
