#include "kit/trial.h"

#include "run/messages.h"
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_FOR_A_CHECK = 120, REPORTED_FAILURE = 3 };

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int kind G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    return remove(path);
}

static int run_here(const Trial *trial, const Check *check)
{
    alarm(SECONDS_FOR_A_CHECK);
    g_autoptr(GError) error = NULL;
    bool passed = check->run(trial, &error), skipped = error && error->domain == KIT_SKIPPED;
    g_autofree char *why = error ? message_clean(error->message) : NULL;
    printf("%s - %s: %s%s%s\n", passed || skipped ? "ok" : "not ok", trial->plugin->name,
           check->title,
           !why      ? ""
           : skipped ? " # SKIP "
                     : ": ",
           why ? why : "");
    return passed || skipped ? 0 : REPORTED_FAILURE;
}

static bool run_apart(Trial trial, const Check *check)
{
    g_autofree char *folder = g_dir_make_tmp("weir-kit-XXXXXX", NULL);
    trial.folder = folder;
    fflush(stdout);
    pid_t child = folder ? fork() : -1;
    if (child == 0)
        exit(run_here(&trial, check));
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) != child)
        printf("not ok - cannot run a check: %s\n", g_strerror(errno));
    else if (WIFSIGNALED(status))
        printf("not ok - %s: %s: %s\n", trial.plugin->name, check->title,
               WTERMSIG(status) == SIGALRM ? "it hung" : strsignal(WTERMSIG(status)));
    else if (status && WEXITSTATUS(status) != REPORTED_FAILURE)
        printf("not ok - %s: %s: the process ended with code %d\n", trial.plugin->name,
               check->title, WEXITSTATUS(status));
    if (folder)
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return child > 0 && status == 0;
}

static bool applies(const Check *check, const WeirPlugin *plugin)
{
    for (Role role = 0; role < ROLE_COUNT; role++)
        if (check->roles >> role & 1 && plugin_has_role(plugin, role))
            return true;
    return false;
}

int kit_run(const char *module_path, const KitOptions *options, GError **error)
{
    const GPtrArray *plugins = module_load(module_path, error);
    if (!plugins)
        return -1;
    registry_put_first(module_path);
    const Check *const groups[] = {option_checks, row_checks, byte_checks};
    int count = 0, failures = 0;
    for (size_t i = 0; i < plugins->len; i++) {
        Trial trial = {options, plugins->pdata[i]};
        int before = failures;
        /* Nothing else is safe to try on a faulty option table. */
        for (size_t group = 0; group < G_N_ELEMENTS(groups) && (group != 1 || failures == before);
             group++) {
            for (const Check *check = groups[group]; check->run; check++) {
                count += applies(check, trial.plugin);
                failures += applies(check, trial.plugin) && !run_apart(trial, check);
            }
        }
    }
    printf("1..%d\n", count);
    return failures;
}
