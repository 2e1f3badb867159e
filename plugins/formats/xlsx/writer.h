#pragma once

#include <weir/sink.h>

extern const WeirWriterClass xlsx_writer;
