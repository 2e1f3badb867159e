/* The header that a plugin includes. A module is a shared object, linked against libweir, that
 * names its plugins with WEIR_MODULE(). Tables start with their own size and grow only at the end,
 * so a module keeps working with later versions of weir that have the same WEIR_ABI. */
#ifndef WEIR_PLUGIN_H
#define WEIR_PLUGIN_H

#include <weir/chunker.h>
#include <weir/cpu.h>
#include <weir/engine.h>
#include <weir/json.h>
#include <weir/records.h>
#include <weir/sink.h>
#include <weir/source.h>
#include <weir/storage.h>
#include <weir/values.h>

#define WEIR_ABI 1

enum {
    /* The reader uses weir_input_read_at(). The core copies a pipe to a private file first. */
    WEIR_FORMAT_RANDOM_ACCESS = 1 << 0,
    /* Rows of text cells. A copy from one such format to another infers nothing. */
    WEIR_FORMAT_TEXT_TABLE = 1 << 1,
    /* The writer stores nested values as such, so the core infers the shapes of json columns. */
    WEIR_FORMAT_NESTED = 1 << 2,
    /* The output is not for a terminal. */
    WEIR_FORMAT_BINARY = 1 << 3,
    /* The reader opens WeirInputInfo.local_path. The core copies other inputs to a private file. */
    WEIR_FORMAT_LOCAL_FILE = 1 << 4,
    /* A column that `schema` gives a type may still come as cells, where values do not fit it. */
    WEIR_LOOSE_TYPES = 1 << 5,
    /* Its options name a program, so only a pipeline file may use it: no flag, profile or query. */
    WEIR_RUNS_PROGRAMS = 1 << 6,
};

/* Lists are written "a|b|c". Set the classes that the plugin has. */
typedef struct {
    size_t size; /* sizeof(WeirPlugin) */
    const char *name;
    const char *aliases;
    const char *summary; /* one line */
    uint32_t flags;

    /* URL schemes, for storage, sources, sinks and engines. "file" also serves plain paths. */
    const char *schemes;
    /* For formats, codecs and archives: name endings in lower case without the dot, the first
     * being the one written; first bytes, in hex; and media types. */
    const char *suffixes;
    const char *magic;
    const char *media_types;
    /* How sure it is, from 0 to 100, that an input with this start is its own. Asked when the name
     * does not tell, and either no magic matches or that of several plugins does. */
    int (*probe)(WeirText head);

    const WeirSourceClass *source;
    const WeirSinkClass *sink;
    const WeirSourceClass *reader;
    const WeirWriterClass *writer;
    const WeirStorageClass *storage;
    const WeirCodecClass *codec;
    const WeirArchiveClass *archive;
    const WeirSourceClass *engine;
} WeirPlugin;

typedef struct {
    uint32_t abi;
    const WeirPlugin *const *plugins; /* ends in NULL */
} WeirModule;

WEIR_API const WeirModule *weir_module(void);

/* WEIR_MODULE(&csv, &tsv) */
#define WEIR_MODULE(...)                                                                           \
    const WeirModule *weir_module(void)                                                            \
    {                                                                                              \
        static const WeirPlugin *const plugins[] = {__VA_ARGS__, NULL};                            \
        static const WeirModule module = {WEIR_ABI, plugins};                                      \
        return &module;                                                                            \
    }

#endif
