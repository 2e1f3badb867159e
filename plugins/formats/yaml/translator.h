/* Turns YAML's events into a stream of JSON documents, with aliases and merge keys expanded. Each
 * value is put on the line that it has in the YAML, so that rows keep their line numbers. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>
#include <yaml.h>

/* The most JSON that one row, or one document's anchors together, may come to. */
enum { YAML_MOST_HELD = 64 << 20 };

typedef struct Translator Translator;

/* `json` must outlive it. The caller may take text out of it between events. */
Translator *translator_new(WeirBuffer *json);
void translator_free(Translator *translator);
bool translator_add(Translator *translator, const yaml_event_t *event, GError **error);
