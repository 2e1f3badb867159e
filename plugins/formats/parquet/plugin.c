#include "parquet.h"

static const WeirPlugin parquet = {
    .size = sizeof parquet,
    .name = "parquet",
    .summary = "Apache Parquet files",
    .flags = WEIR_FORMAT_RANDOM_ACCESS | WEIR_FORMAT_NESTED | WEIR_FORMAT_BINARY,
    .suffixes = "parquet|parq|pq",
    .magic = "50415231|50415245", /* PAR1, and PARE so that an encrypted file is named as such */
    .media_types = "application/vnd.apache.parquet|application/x-parquet",
    .reader = &parquet_reader,
    .writer = &parquet_writer,
};

WEIR_MODULE(&parquet)
