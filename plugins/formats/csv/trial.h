/* Reads the first records in each dialect that could be the file's, and picks the best. */
#pragma once

#include "config.h"
#include "dialect.h"

/* The first records, as one dialect reads them. */
typedef struct {
    Dialect dialect;
    Sample sample;
    size_t starts[LAYOUT_SAMPLE_ROWS + 1];
    int64_t lines[LAYOUT_SAMPLE_ROWS + 1]; /* before each */
    size_t misquoted;                      /* records */
    size_t width;
    int score; /* how much it looks like a table */
} Trial;

typedef struct {
    const ReaderConfig *config;
    const char *usual;
    Dialect given;
    WeirSwitch header;
    WeirText text;
    bool whole;
    size_t rows;        /* to look at */
    size_t titles_size; /* of lines known to lie above a fixed-width table */
} Detector;

Trial trial_choose(const Detector *detector);
/* Whether more rows could not change the verdict on titles: the first row is full, and as wide
 * as all the others. */
bool trial_is_clear(const Trial *trial);
void trial_clear(Trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Trial, trial_clear)
