/* Reads values out of YAML documents, expanding variables, with a line in every error. */
#pragma once

#include "pipeline/variables.h"
#include <yaml.h>

/* Of yaml_document_t; empty documents are left out. */
GPtrArray *yaml_read_file(const char *path, GError **error);

typedef struct {
    yaml_document_t *document;
    Variables *variables;
} Nodes;

typedef struct {
    const char *key;
    yaml_node_t *value;
    int line;
} Member;

int node_line(const yaml_node_t *node);
bool node_is_empty(const yaml_node_t *node);
/* Of Member, with `<<` merged in. A repeated key is an error. `what` names the node in errors. */
GArray *node_members(const Nodes *nodes, yaml_node_t *node, const char *what, GError **error);
/* Of yaml_node_t: a list's items, or the one node that is not a list. */
GPtrArray *node_items(const Nodes *nodes, yaml_node_t *node);
char *node_text(const Nodes *nodes, yaml_node_t *node, const char *what, TextKind kind,
                GError **error);
/* A list, or one text, as a string vector. */
char **node_texts(const Nodes *nodes, yaml_node_t *node, const char *what, GError **error);
/* A text, a list of them, or a map, whose members become "key=value". */
bool node_add_setting(const Nodes *nodes, const Member *member, Settings *settings, GError **error);
/* Fails, naming the nearest of the keys, which are written "a|b|c". */
bool member_fail_unknown(const Member *member, const char *keys, const GPtrArray *more,
                         GError **error);
