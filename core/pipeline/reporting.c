#include "pipeline/reporting.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

static char *report_text(const Outcome *outcome, const char *pipeline)
{
    json_auto_t *report = outcome_report(outcome, pipeline);
    g_autofree char *text = json_dumps(report, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    return g_strconcat(text, "\n", NULL);
}

/* A file is replaced whole; a device such as /dev/stderr is written as it is. */
static bool save(const char *path, const char *text, GError **error)
{
    struct stat status;
    if (g_str_equal(path, "-"))
        return fputs(text, stdout) >= 0 || weir_fail_errno(error, "cannot write the report");
    if (lstat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        FILE *device = fopen(path, g_str_has_prefix(path, "/dev/") ? "ae" : "we");
        bool written = device && fputs(text, device) >= 0;
        return (device && fclose(device) == 0 && written) ||
               weir_fail_errno(error, "cannot write %s", path);
    }
    g_autofree char *folder = g_path_get_dirname(path);
    g_mkdir_with_parents(folder, 0777);
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0666, error);
}

bool report_write(const Outcome *outcome, const char *pipeline, const char *path, GError **error)
{
    g_autofree char *text = report_text(outcome, pipeline);
    return save(path, text, error);
}
