#include "kit/trial.h"

#include <string.h>

typedef struct {
    const WeirOption *table;
    size_t config_size;
    Settings *required;
    GError *error;
} Review;

static size_t member_size(WeirOptionType type)
{
    return type == WEIR_OPTION_BOOL                                   ? sizeof(bool)
           : type == WEIR_OPTION_SWITCH || type == WEIR_OPTION_CHOICE ? sizeof(int)
                                                                      : sizeof(int64_t);
}

static const char *fault_of(const Review *review, const WeirOption *option, size_t offset)
{
    if (!option->name || option->name[strspn(option->name, G_CSET_a_2_z G_CSET_DIGITS "_")])
        return "its name must be lower case, with underscores";
    if (options_find(review->table, option->name) != option)
        return "its name is taken";
    if (!option->help || !*option->help)
        return "it has no help";
    if (option->type == WEIR_OPTION_CHOICE && !option->choices)
        return "it has no choices";
    return offset + member_size(option->type) > review->config_size ? "it lies outside config_size"
                                                                    : NULL;
}

static void review_option(const WeirOption *option, size_t offset, void *data)
{
    Review *review = data;
    const char *fault = review->error ? NULL : fault_of(review, option, offset);
    if (fault)
        weir_fail(&review->error, "the option %s: %s",
                  option->name ? option->name : "without a name", fault);
    if (!review->error && option->flags & WEIR_OPTION_REQUIRED) {
        g_autofree char *value = option->choices
                                     ? g_strndup(option->choices, strcspn(option->choices, "|"))
                                     : g_strdup("1");
        settings_add(review->required, option->name, value, 0);
    }
}

static bool check_options(const Trial *trial, GError **error)
{
    const WeirPlugin *plugin = trial->plugin;
    if (!plugin->summary)
        return weir_fail(error, "the plugin has no summary");
    if ((plugin->source || plugin->sink || plugin->storage) && !plugin->schemes)
        return weir_fail(error, "the plugin has no URL scheme");
    for (Role role = 0; role < ROLE_COUNT; role++) {
        g_autoptr(Settings) required = settings_new();
        Review review = {.required = required};
        review.table = plugin_options(plugin, role, &review.config_size);
        options_walk(review.table, review_option, &review);
        if (!review.error)
            config_free(
                config_new(review.table, review.config_size, required, NULL, &review.error));
        if (review.error) {
            g_propagate_error(error, review.error);
            return false;
        }
    }
    return true;
}

const Check option_checks[] = {
    {"its options are well formed and their defaults valid", UINT32_MAX, check_options},
    {0},
};
