#include "table/endpoint.h"

#define READ(member, kind) .name = #member, .type = (kind), .offset = offsetof(ReadOptions, member)
#define TEXT(member, kind)                                                                         \
    .name = #member, .type = (kind), .offset = offsetof(ReadOptions, text.member)
#define WRITE(member, kind)                                                                        \
    .name = #member, .type = (kind), .offset = offsetof(WriteOptions, member)

const WeirOption read_options[] = {
    {READ(format, WEIR_OPTION_TEXT), .help = "The format (default: from the name and content)"},
    {READ(compression, WEIR_OPTION_TEXT), .help = "The codec, or none (default: from the content)"},
    {READ(member, WEIR_OPTION_TEXT), .help = "The members of an archive to read, as a glob"},
    {TEXT(encoding, WEIR_OPTION_TEXT), .help = "The text's encoding (default: detected)"},
    {READ(null, WEIR_OPTION_LIST), .help = "Unquoted text that means NULL, as an empty field does"},
    {READ(date_format, WEIR_OPTION_TEXT), .help = "How dates are spelt: dmy, mdy or %d.%m.%Y"},
    {READ(decimal_separator, WEIR_OPTION_TEXT), .help = "The decimal mark: . or ,"},
    {READ(timezone, WEIR_OPTION_TEXT), .help = "The zone of timestamps that have none"},
    {READ(column, WEIR_OPTION_LIST), .aliases = "columns", .help = "NAME:TYPE, a column's type"},
    {READ(names, WEIR_OPTION_LIST), .help = "Names for a text table's columns, by position"},
    {READ(infer, WEIR_OPTION_BOOL), .fallback = "true",
     .help = "Infer types; otherwise each text cell and JSON string stays text"},
    {READ(flatten_nested, WEIR_OPTION_BOOL),
     .help = "Unfold objects into columns such as city.lat"},
    {READ(max_nested_depth, WEIR_OPTION_INTEGER), .fallback = "5", .help = "Levels to unfold"},
    {READ(keep_nested_parents, WEIR_OPTION_BOOL), .fallback = "true",
     .help = "Keep an unfolded column beside its parts"},
    {READ(limit, WEIR_OPTION_INTEGER), .aliases = "lines", .fallback = "-1",
     .help = "Read only this many rows; -1 reads all"},
    {TEXT(max_record_size, WEIR_OPTION_SIZE), .fallback = "64MiB",
     .help = "Refuse a text record longer than this (at most 128MiB)"},
    {TEXT(chunk_size, WEIR_OPTION_SIZE), .fallback = "256KiB",
     .help = "The text that a thread takes at a time"},
    {READ(incremental, WEIR_OPTION_BOOL), .help = "Read only the files not loaded before"},
    {READ(on_changed, WEIR_OPTION_CHOICE), .choices = "error|reload", .fallback = "error",
     .help = "What to do when a loaded file comes again with other content"},
    {READ(min_age, WEIR_OPTION_DURATION),
     .help = "Pass over files changed more recently than this"},
    {READ(cursor, WEIR_OPTION_TEXT), .help = "Read only the rows where this column has moved on"},
    {READ(lookback, WEIR_OPTION_TEXT),
     .help = "How far behind the cursor to look for rows that committed late: 10m, or a number"},
    {0},
};

const WeirOption write_options[] = {
    {WRITE(format, WEIR_OPTION_TEXT), .help = "The format (default: from the name)"},
    {WRITE(compression, WEIR_OPTION_TEXT), .help = "The codec, or none (default: from the name)"},
    {WRITE(partition_by, WEIR_OPTION_NAMES), .help = "Write a key=value folder for each value"},
    {WRITE(max_file_size, WEIR_OPTION_SIZE), .help = "Write a folder of parts no larger than this"},
    {WRITE(existing, WEIR_OPTION_CHOICE), .choices = "error|append|replace_partitions",
     .fallback = "error", .help = "What to do when the folder has data"},
    {WRITE(query, WEIR_OPTION_TEXT), .help = "This sink's own query over the sources"},
    {WRITE(confirm, WEIR_OPTION_BOOL), .help = "Write to a guarded profile without asking"},
    {WRITE(production, WEIR_OPTION_BOOL), .help = "In a profile: each write needs confirming"},
    {WRITE(confirm_writes, WEIR_OPTION_BOOL), .help = "The same as production"},
    {WRITE(read_only, WEIR_OPTION_BOOL), .help = "Refuse to write"},
    {0},
};
