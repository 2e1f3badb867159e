#include "avro.h"

const AvroMoment avro_moments[] = {
    {"time-millis", WEIR_TIME, WEIR_MILLIS},
    {"time-micros", WEIR_TIME, WEIR_MICROS},
    {"time-nanos", WEIR_TIME, WEIR_NANOS}, /* not in the specification */
    {"timestamp-millis", WEIR_TIMESTAMPTZ, WEIR_MILLIS},
    {"timestamp-micros", WEIR_TIMESTAMPTZ, WEIR_MICROS},
    {"timestamp-nanos", WEIR_TIMESTAMPTZ, WEIR_NANOS},
    {"local-timestamp-millis", WEIR_TIMESTAMP, WEIR_MILLIS},
    {"local-timestamp-micros", WEIR_TIMESTAMP, WEIR_MICROS},
    {"local-timestamp-nanos", WEIR_TIMESTAMP, WEIR_NANOS},
    {0},
};

static const WeirPlugin avro = {
    .size = sizeof avro,
    .name = "avro",
    .summary = "Apache Avro object container files",
    .flags = WEIR_FORMAT_NESTED | WEIR_FORMAT_BINARY,
    .suffixes = "avro",
    .magic = "4f626a01",
    .media_types = "application/avro|avro/binary",
    .reader = &avro_reader,
    .writer = &avro_writer,
};

WEIR_MODULE(&avro)
