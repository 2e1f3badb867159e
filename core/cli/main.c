#include "cli/main.h"

#include "cli/builder.h"
#include "cli/commands.h"
#include "run/messages.h"
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sqlite3.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

const Command *const all_commands[] = {
    &run_command,
    &import_command,
    &db_query_command,
    &db_load_command,
    &db_dump_command,
    &inspect_command,
    &check_command,
    &state_command,
    &plugins_command,
    &describe_command,
    NULL,
};

/* Otherwise the next file opened would take a closed one's number, and get its rows or messages.
 * They are opened the wrong way round, so that using one still fails. */
static void reserve_standard_descriptors(void)
{
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++)
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

static void tune_process(void)
{
    /* Batches come and go all the time. Kept in the heap, their pages are not faulted in anew. */
    mallopt(M_MMAP_THRESHOLD, 16 << 20);
    mallopt(M_TRIM_THRESHOLD, 32 << 20);
    /* With an arena for each thread, each would keep its own peak. */
    mallopt(M_ARENA_MAX, 3);
    /* These can be set only before SQLite's first use, and several plugins use it. */
    sqlite3_config(SQLITE_CONFIG_MULTITHREAD);
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    /* A closed pipe and a file-size limit become errors, so that the run can roll back. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

static const Command *find_command(char ***words)
{
    g_autofree char *two = g_strjoin(" ", (*words)[0], (*words)[1], NULL);
    for (const Command *const *command = all_commands; *command; command++) {
        if (g_str_equal((*command)->name, **words) || g_str_equal((*command)->name, two)) {
            *words += strchr((*command)->name, ' ') ? 2 : 1;
            return *command;
        }
    }
    return NULL;
}

static int fail_no_command(char **words)
{
    if (g_str_equal(*words, "db")) {
        if (!words[1] || !word_list_has("--help|-h", words[1]))
            return command_misused("db takes query, load or dump; see `weir db --help`");
        help_print_overview("db");
        return 0;
    }
    const char *names[G_N_ELEMENTS(all_commands)];
    for (size_t i = 0; all_commands[i]; i++)
        names[i] = all_commands[i]->name;
    const char *nearest = weir_nearest_name(*words, names, G_N_ELEMENTS(all_commands) - 1);
    secret_hide_in_url(*words);
    return nearest ? command_misused("unknown command '%s'; did you mean '%s'?", *words, nearest)
                   : command_misused("unknown command '%s'; see `weir --help`", *words);
}

static int run(const Command *command, char **words, bool helps)
{
    g_autoptr(Settings) arguments = settings_new();
    GError *error = NULL;
    if (!arguments_parse(command, words, arguments, &error))
        return command_finish(arguments, NULL, error);
    if (helps || arguments_switch(arguments, "help")) {
        help_print_command(command);
        return 0;
    }
    messages_show_up_to(arguments_switch(arguments, "quiet")     ? LEVEL_ERROR
                        : arguments_switch(arguments, "verbose") ? LEVEL_DEBUG
                        : isatty(STDERR_FILENO)                  ? LEVEL_INFO
                                                                 : LEVEL_WARNING);
    if (g_strcmp0(settings_get(arguments, "log_format"), "json") == 0)
        messages_use_json();
    return command->run(arguments);
}

static int dispatch(char **words)
{
    if (*words && word_list_has("--version|-V|version", *words))
        return printf("weir %s\n", WEIR_VERSION) < 0;
    bool helps = *words && word_list_has("--help|-h|help", *words);
    words += helps;
    if (!*words && !helps)
        return command_misused("no command given; `weir --help` lists them");
    if (!*words) {
        help_print_overview("");
        return 0;
    }
    const Command *command = find_command(&words);
    return command ? run(command, words, helps) : fail_no_command(words);
}

int weir_main(char **argv)
{
    reserve_standard_descriptors();
    tune_process();
    int code = dispatch(argv + 1);
    if (fflush(stdout) != 0 && errno != EPIPE)
        return command_misused("cannot write to standard output: %s", g_strerror(errno));
    return code;
}
