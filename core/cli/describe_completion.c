/* Completion of commands, flags and their choices; anything else completes as a file. */
#include "cli/describe.h"

#include "table/endpoint.h"
#include <stdio.h>
#include <string.h>

static char *names_of(Role role)
{
    GString *names = g_string_new(NULL);
    g_autoptr(GPtrArray) plugins = describe_plugins();
    for (size_t i = 0; i < plugins->len; i++)
        if (role == ROLE_COUNT || plugin_has_role(plugins->pdata[i], role))
            g_string_append_printf(names, "%s ", ((WeirPlugin *)plugins->pdata[i])->name);
    return g_string_free(names, FALSE);
}

static void print_choices(const WeirOption *option, size_t offset G_GNUC_UNUSED, void *seen)
{
    if (!option->choices || !g_hash_table_add(seen, (char *)option->name))
        return;
    g_autofree char *flag = g_strdelimit(g_strdup(option->name), "_", '-');
    g_autofree char *choices = g_strdelimit(g_strdup(option->choices), "|", ' ');
    printf("        *' --%s') echo '%s' ;;\n", flag, choices);
}

static void print_flags_case(const Command *command)
{
    g_autoptr(GPtrArray) names = arguments_known_names(command);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    printf("        '%s'*) echo '--help", command->name);
    for (size_t i = 0; i < names->len; i++)
        if (strlen(names->pdata[i]) > 1 &&
            g_hash_table_add(seen, g_strdelimit(names->pdata[i], "_", '-')))
            printf(" --%s", (char *)names->pdata[i]);
    printf("' ;;\n");
}

/* A function for both shells: the words so far, and the one being typed, give the candidates. */
static void print_candidates_function(void)
{
    printf("_weir_candidates() {\n    case $2 in -*)\n        case $1 in\n");
    for (const Command *const *command = all_commands; *command; command++)
        print_flags_case(*command);
    printf("        *) echo '--help --version' ;;\n        esac\n        return ;;\n    esac\n    "
           "case $1 in\n        '') echo 'db");
    for (const Command *const *command = all_commands; *command; command++)
        if (!strchr((*command)->name, ' '))
            printf(" %s", (*command)->name);
    g_autofree char *all = names_of(ROLE_COUNT), *readers = names_of(ROLE_READER),
                    *writers = names_of(ROLE_WRITER);
    printf(
        "' ;;\n        db) echo 'query load dump' ;;\n        state) echo 'show reset history' ;;\n"
        "        describe) echo 'schema reference man plugins-man bash zsh' ;;\n"
        "        plugins) echo 'new test manifest %s' ;;\n        'plugins new') echo 'source "
        "format sink' ;;\n"
        "        *' --format') echo '%s' ;;\n        *' -t' | *' --type' | *' --to') echo '%s' "
        ";;\n",
        all, readers, writers);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) plugins = describe_plugins();
    options_walk(read_options, print_choices, seen);
    options_walk(write_options, print_choices, seen);
    options_walk(run_options, print_choices, seen);
    for (size_t i = 0; i < plugins->len; i++)
        for (Role role = 0; role < ROLE_COUNT; role++)
            options_walk(plugin_options(plugins->pdata[i], role, NULL), print_choices, seen);
    printf("    esac\n}\n");
}

void describe_bash(void)
{
    print_candidates_function();
    printf("_weir() {\n    local word=${COMP_WORDS[COMP_CWORD]}\n"
           "    mapfile -t COMPREPLY < <(compgen -W \"$(_weir_candidates "
           "\"${COMP_WORDS[*]:1:COMP_CWORD-1}\" \"$word\")\" -- \"$word\")\n"
           "}\ncomplete -o default -F _weir weir\n");
}

void describe_zsh(void)
{
    printf("#compdef weir\n");
    print_candidates_function();
    printf("local -a candidates\ncandidates=($(_weir_candidates \"${words[2,CURRENT-1]}\" "
           "\"$PREFIX\"))\n"
           "compadd -a candidates || _files\n");
}
