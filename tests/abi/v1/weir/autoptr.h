/* Optional: g_autoptr() and g_auto() for weir's types. Include it after <glib.h>. */
#ifndef WEIR_AUTOPTR_H
#define WEIR_AUTOPTR_H

#include <weir/plugin.h>

#ifdef G_DEFINE_AUTOPTR_CLEANUP_FUNC
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WeirBuffer, weir_buffer_clear)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirSchema, weir_schema_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirColumn, weir_column_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirBatch, weir_batch_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirInput, weir_input_close)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirChunk, weir_chunk_unref)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(WeirScan, weir_scan_close)
#endif

#endif
