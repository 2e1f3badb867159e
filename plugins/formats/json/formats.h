/* The parts of the json and jsonl plugins. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

extern const WeirSourceClass json_reader;
extern const WeirWriterClass json_array_writer;
extern const WeirWriterClass json_lines_writer;
