/* The parts of the yaml plugin. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

extern const WeirSourceClass yaml_rows_reader;
extern const WeirWriterClass yaml_rows_writer;
