#include "display.h"

static const WeirPlugin table = {
    .size = sizeof table,
    .name = "table",
    .summary = "An aligned table for a terminal",
    .flags = WEIR_FORMAT_TEXT_TABLE,
    .writer = &table_writer,
};

static const WeirPlugin markdown = {
    .size = sizeof markdown,
    .name = "markdown",
    .aliases = "md",
    .summary = "A Markdown table",
    .flags = WEIR_FORMAT_TEXT_TABLE,
    .suffixes = "md|markdown",
    .media_types = "text/markdown",
    .writer = &markdown_writer,
};

static const WeirPlugin html = {
    .size = sizeof html,
    .name = "html",
    .summary = "An HTML page with one table",
    .flags = WEIR_FORMAT_TEXT_TABLE,
    .suffixes = "html|htm",
    .media_types = "text/html",
    .writer = &html_writer,
};

WEIR_MODULE(&table, &markdown, &html)
