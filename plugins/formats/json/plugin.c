#include "formats.h"

static const WeirPlugin json = {
    .size = sizeof(WeirPlugin),
    .name = "json",
    .summary = "JSON documents; written as one array of objects",
    .suffixes = "json|geojson",
    .media_types = "application/json|text/json|application/geo+json",
    .writer = &json_array_writer,
};

static const WeirPlugin json_lines = {
    .size = sizeof(WeirPlugin),
    .name = "jsonl",
    .aliases = "ndjson|jsonlines",
    .summary = "JSON Lines: an object on each line",
    .suffixes = "jsonl|ndjson|jsonlines|ldjson",
    .media_types = "application/x-ndjson|application/ndjson|application/jsonl|"
                   "application/x-jsonlines|application/jsonlines",
    .writer = &json_lines_writer,
};

WEIR_MODULE(&json, &json_lines)
