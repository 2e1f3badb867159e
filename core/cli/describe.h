/* `weir describe`: documents that are made from the commands' flags and the option tables. */
#pragma once

#include "cli/commands.h"
#include "plugin/registry.h"

/* Every plugin that loads, sorted by name. */
GPtrArray *describe_plugins(void);

void describe_schema(void);
void describe_reference(void);
void describe_man_page(void);
void describe_plugins_man_page(void);
void describe_bash(void);
void describe_zsh(void);
