#ifndef PARQUET_H
#define PARQUET_H

#include "format.h"

extern const WeirSourceClass parquet_reader;
extern const WeirWriterClass parquet_writer;

#endif
