#pragma once

#include <weir/plugin.h>

extern const WeirSourceClass csv_reader, tsv_reader, fixed_width_reader;
extern const WeirWriterClass csv_writer, tsv_writer;
