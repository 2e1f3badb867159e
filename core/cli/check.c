#include "cli/builder.h"
#include "cli/commands.h"
#include "run/messages.h"

static int run(const Settings *arguments)
{
    g_autoptr(GPtrArray) paths = arguments_words(arguments);
    if (!paths->len)
        return command_misused("check takes a pipeline file");
    for (size_t i = 0; i < paths->len; i++) {
        GError *error = NULL;
        g_autoptr(GPtrArray) specs = pipeline_from_arguments(arguments, paths->pdata[i], &error);
        Request request = {0};
        g_autoptr(GPtrArray) plans = specs ? plans_new(specs, &request, &error) : NULL;
        if (!plans)
            return command_fail(error);
        say(LEVEL_INFO, "%s is valid", (char *)paths->pdata[i]);
    }
    return 0;
}

const Command check_command = {
    .name = "check",
    .summary = "Validate a pipeline file without touching any data",
    .usage = "  weir check PIPELINE.yaml... [--var NAME=VALUE]...",
    .flags = (const Flag[]){{"param|var|p", "NAME=VALUE", "Set ${NAME} (also --var)"}, {0}},
    .examples = "  weir check nightly.yaml --var region=north",
    .run = run,
};
