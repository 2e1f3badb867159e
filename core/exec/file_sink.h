/* The sinks for URLs that carry bytes: one file, or a folder of parts. Their config is the Sink. */
#pragma once

#include "exec/sink.h"

extern const SinkClass file_sink_class, folder_sink_class;

bool endpoint_writes_folder(const Endpoint *endpoint);
/* Gives an endpoint whose name and options tell no format the default one, and checks the rest. */
bool file_sink_choose_format(Endpoint *endpoint, GError **error);
