#ifndef WEIR_FORMAT_ARROW_H
#define WEIR_FORMAT_ARROW_H

#include "ipc/ipc.h"

extern const WeirSourceClass arrow_reader;
extern const WeirWriterClass arrow_file_writer;
extern const WeirWriterClass arrow_stream_writer;

#endif
