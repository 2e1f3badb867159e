/* The `checks` of a pipeline file. */
#pragma once

#include "pipeline/spec.h"
#include "pipeline/yaml_nodes.h"

bool checks_load(const Nodes *nodes, yaml_node_t *node, Spec *spec, GError **error);
