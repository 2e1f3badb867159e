/* The parts of the xml plugin. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

#define SCHEMA_INSTANCE_URI "http://www.w3.org/2001/XMLSchema-instance"

extern const WeirSourceClass xml_rows_reader;
extern const WeirWriterClass xml_rows_writer;
