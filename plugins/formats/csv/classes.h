#pragma once

#include <weir/plugin.h>

extern const WeirSourceClass csv_reader, tsv_reader;
extern const WeirWriterClass csv_writer, tsv_writer;
