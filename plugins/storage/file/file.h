#pragma once

#include <glib.h>
#include <sys/stat.h>
#include <weir/autoptr.h>

enum { VERSION_SIZE = 40 };

/* Changes when the file's content does. */
void file_version(const struct stat *status, char version[VERSION_SIZE]);
/* Waits until the descriptor is ready, the time is up (negative: never) or the run stops. */
bool descriptor_wait(WeirContext *context, int descriptor, short events, int64_t microseconds);

WeirInput *file_open_input(void *context, const WeirEntry *entry, GError **error);
WeirOutput *file_open_output(void *context, const char *path, uint32_t flags, GError **error);
/* Standard output, a device or a named pipe. Takes over the descriptor. */
WeirOutput *stream_output_new(WeirContext *context, int descriptor);
bool write_all(int descriptor, const void *data, size_t size, GError **error);
