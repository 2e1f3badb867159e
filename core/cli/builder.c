#include "cli/builder.h"

#include "pipeline/print.h"
#include "pipeline/profiles.h"
#include "pipeline/variables.h"
#include "run/messages.h"
#include "run/url.h"
#include <stdio.h>
#include <string.h>

#define NOT_OPTIONS                                                                                \
    "file|export|query|query_file|param|dry_run|print_pipeline|yes|quiet|verbose|help|full_"       \
    "refresh"

/* Where in the command a flag stands. */
typedef struct {
    Spec *spec;
    EndpointSpec *source, *sink; /* the latest of each before it */
    bool after_sink;
} Place;

bool check_database(const char *url, bool writes, GError **error)
{
    Party party = writes ? PARTY_SINK : PARTY_SOURCE;
    g_autoptr(Settings) settings = settings_new();
    g_autofree char *resolved = profile_resolve(party, url, settings, true, error);
    if (!resolved || url_carries_rows(party, resolved))
        return resolved != NULL;
    g_autoptr(Endpoint) endpoint = endpoint_new(party, resolved, settings, NULL, error);
    return endpoint &&
           weir_fail(error, "%s is not a database; `weir run` reads and writes files", url);
}

static bool takes(Party party, const EndpointSpec *endpoint, const char *key)
{
    g_autoptr(Settings) settings = settings_copy(endpoint->settings);
    g_autofree char *url = profile_resolve(party, endpoint->url, settings, false, NULL);
    return url && endpoint_would_take(party, url, settings, key);
}

/* To `only` if it is set, else to each that takes the option; `always` leaves that to be checked.
 */
static bool give(Party party, const Place *place, const EndpointSpec *only, const Setting *setting,
                 bool always)
{
    const GPtrArray *list = party == PARTY_SINK ? place->spec->sinks : place->spec->sources;
    bool given = false;
    for (size_t i = 0; i < list->len; i++) {
        EndpointSpec *endpoint = list->pdata[i];
        if ((only && endpoint != only) || !(always || takes(party, endpoint, setting->key)))
            continue;
        settings_add(endpoint->settings, setting->key, setting->value, 0);
        given = true;
    }
    return given;
}

static bool is_reading_option(const char *key)
{
    const GPtrArray *all = registry_plugins();
    for (size_t i = 0; i < all->len; i++) {
        const Manifest *manifest = all->pdata[i];
        if (!manifest->roles[ROLE_SOURCE].present &&
            word_list_has(manifest->roles[ROLE_READER].options, key))
            return true;
    }
    return options_find(read_options, key) && !g_str_equal(key, "compression");
}

static bool give_to_sources(const Place *place, const Setting *setting, bool always)
{
    bool reaches_paths = !place->source && place->spec->query;
    if (reaches_paths)
        settings_add(place->spec->path_settings, setting->key, setting->value, 0);
    return give(PARTY_SOURCE, place, place->source, setting, always) || reaches_paths;
}

/* An endpoint that no plugin serves takes no option at all, and has a better error coming. */
static bool has_unserved(Party party, const GPtrArray *list)
{
    for (size_t i = 0; i < list->len; i++)
        if (!takes(party, list->pdata[i], "format"))
            return true;
    return false;
}

/* `-f s3://a -e s3://b --endpoint X` means one store. Credentials stay with the side they follow.
 */
static void share_with_sources(const Place *place, const Setting *setting)
{
    g_autofree char *scheme = url_scheme(place->sink->url);
    const Manifest *storage = registry_by_scheme(ROLE_STORAGE, scheme);
    if (!storage || !word_list_has(storage->roles[ROLE_STORAGE].options, setting->key) ||
        endpoint_option_is_secret(setting->key))
        return;
    for (size_t i = 0; i < place->spec->sources->len; i++) {
        EndpointSpec *source = place->spec->sources->pdata[i];
        g_autofree char *own = url_scheme(source->url);
        if (registry_by_scheme(ROLE_STORAGE, own) == storage &&
            !settings_get(source->settings, setting->key))
            settings_add(source->settings, setting->key, setting->value, 0);
    }
}

static bool route_option(const Place *place, const Setting *setting, GError **error)
{
    const char *key = setting->key;
    const EndpointSpec *sink = place->after_sink ? place->sink : NULL;
    bool given;
    if (sink)
        share_with_sources(place, setting);
    if (is_reading_option(key)) {
        given =
            give_to_sources(place, setting, false) || give(PARTY_SINK, place, sink, setting, false);
    } else if (word_list_has("table|compression|batch_size", key) || place->after_sink) {
        given =
            give(PARTY_SINK, place, sink, setting, false) || give_to_sources(place, setting, false);
    } else {
        given = give(PARTY_SOURCE, place, place->source, setting, false);
        given = (!(given && place->source) && give(PARTY_SINK, place, NULL, setting, false)) ||
                given || give_to_sources(place, setting, false);
    }
    g_autofree char *flag = g_strdelimit(g_strdup(key), "_", '-');
    return given || has_unserved(PARTY_SOURCE, place->spec->sources) ||
           has_unserved(PARTY_SINK, place->spec->sinks) ||
           weir_fail(error,
                     "--%s does not apply to %s or to the output; `weir plugins NAME` "
                     "lists a plugin's options",
                     flag, place->source ? place->source->url : "the input");
}

static bool route_pair(const Place *place, const Setting *setting, GError **error)
{
    g_autoptr(Settings) pair = settings_new();
    if (!settings_add_pair(pair, setting->value))
        return weir_fail(error, "--%s takes KEY=VALUE", setting->key);
    if (g_str_equal(setting->key, "in"))
        give_to_sources(place, settings_at(pair, 0), true);
    else
        give(PARTY_SINK, place, place->sink, settings_at(pair, 0), true);
    return true;
}

/* Formats go first, since they decide which options an endpoint takes. */
static bool route(Spec *spec, const Settings *arguments, bool formats, GError **error)
{
    Place place = {spec};
    size_t sources = 0, sinks = 0;
    for (size_t i = 0; i < arguments->len; i++) {
        const Setting *setting = settings_at(arguments, i);
        const char *key = setting->key;
        if (g_str_equal(key, "file"))
            place = (Place){spec, spec->sources->pdata[sources++], place.sink, false};
        if (g_str_equal(key, "export"))
            place = (Place){spec, place.source, spec->sinks->pdata[sinks++], true};
        if (word_list_has(NOT_OPTIONS, key) ||
            word_list_has("format|type|collection", key) != formats)
            continue;
        if (g_str_equal(key, "type")) {
            give(PARTY_SINK, &place, place.sink, &(Setting){"format", setting->value}, true);
        } else if (g_str_equal(key, "collection")) {
            if (!sources && spec->sources->len != 1)
                return weir_fail(error, "-c names the -f before it");
            EndpointSpec *named = sources ? place.source : spec->sources->pdata[0];
            g_free(named->name);
            named->name = g_strdup(setting->value);
        } else if (word_list_has("in|out", key)) {
            if (!route_pair(&place, setting, error))
                return false;
        } else if ((!options_find(run_options, key) || (g_str_equal(key, "timezone") && sources)) &&
                   !route_option(&place, setting, error)) {
            return false;
        }
    }
    return true;
}

static bool read_query(Spec *spec, const Settings *arguments, GError **error)
{
    const char *file = settings_get(arguments, "query_file");
    spec->query = g_strdup(settings_get(arguments, "query"));
    if (file && spec->query && *spec->query)
        return weir_fail(error, "give the query once: as text or with --query-file");
    if (file)
        g_clear_pointer(&spec->query, g_free);
    if (file && !g_file_get_contents(file, &spec->query, NULL, error))
        return false;
    if (spec->query && g_str_has_prefix(spec->query, "\xEF\xBB\xBF"))
        memmove(spec->query, spec->query + 3, strlen(spec->query) - 2);

    g_autoptr(Settings) given = settings_new();
    g_autoptr(Settings) own = settings_new();
    Variables variables = {given, own, .parameters = spec->parameters, .without_environment = true};
    if (!variables_add_built_in(&variables, settings_get(arguments, "timezone"), error))
        return false;
    for (size_t i = 0; i < arguments->len; i++)
        if (g_str_equal(settings_at(arguments, i)->key, "param") &&
            !settings_add_pair(given, settings_at(arguments, i)->value))
            return weir_fail(error, "-p takes NAME=VALUE");
    variables_note_parameters(&variables, spec->query ? spec->query : "");
    for (size_t i = 0; i < arguments->len; i++)
        variables_note_parameters(&variables, settings_at(arguments, i)->value);
    return true;
}

static void name_sources(Spec *spec)
{
    for (size_t i = 0; i < spec->sources->len; i++) {
        EndpointSpec *source = spec->sources->pdata[i];
        g_autoptr(Settings) settings = settings_copy(source->settings);
        g_autofree char *url = profile_resolve(PARTY_SOURCE, source->url, settings, false, NULL);
        if (!source->name)
            source->name = endpoint_table_name(url ? url : source->url, settings);
    }
}

Spec *spec_from_arguments(const Settings *arguments, GError **error)
{
    g_autoptr(Spec) spec = spec_new("weir");
    for (size_t i = 0; i < arguments->len; i++) {
        const Setting *setting = settings_at(arguments, i);
        g_autofree char *name =
            spec->sinks->len ? g_strdup_printf("output_%u", spec->sinks->len + 1) : NULL;
        if (g_str_equal(setting->key, "file"))
            endpoint_specs_add(spec->sources, NULL, setting->value);
        else if (g_str_equal(setting->key, "export"))
            endpoint_specs_add(spec->sinks, name ? name : "output", setting->value);
        else if (options_find(run_options, setting->key))
            settings_add(spec->settings, setting->key, setting->value, 0);
    }
    if (!spec->sinks->len)
        endpoint_specs_add(spec->sinks, "output", "-");
    if (!read_query(spec, arguments, error) || !route(spec, arguments, true, error) ||
        !route(spec, arguments, false, error))
        return NULL;
    name_sources(spec);
    return g_steal_pointer(&spec);
}

Request request_from_arguments(const Settings *arguments, Settings *overrides)
{
    for (size_t i = 0; i < arguments->len; i++)
        if (options_find(run_options, settings_at(arguments, i)->key))
            settings_add(overrides, settings_at(arguments, i)->key,
                         settings_at(arguments, i)->value, 0);
    return (Request){overrides,
                     arguments_switch(arguments, "dry_run"),
                     arguments_switch(arguments, "full_refresh"),
                     arguments_switch(arguments, "yes"),
                     settings_get(arguments, "from"),
                     settings_get(arguments, "until")};
}

static int print_pipeline(Spec *spec, const Request *request)
{
    GError *error = NULL;
    g_autoptr(Plan) plan = plan_new(spec, request, &error);
    if (!plan)
        return command_fail(error);
    for (size_t i = 0; request->yes && i < spec->sinks->len; i++)
        settings_add(((EndpointSpec *)spec->sinks->pdata[i])->settings, "confirm", "true", 0);
    g_autofree char *text = pipeline_print(spec);
    fputs(text, stdout);
    return 0;
}

int command_finish(const Settings *arguments, Spec *spec, GError *error)
{
    g_autoptr(Settings) overrides = settings_new();
    Request request = request_from_arguments(arguments, overrides);
    if (!spec)
        return pipelines_refuse(&request, error);
    g_autoptr(GPtrArray) specs = g_ptr_array_new_with_free_func((GDestroyNotify)spec_free);
    g_ptr_array_add(specs, spec);
    return arguments_switch(arguments, "print_pipeline") ? print_pipeline(spec, &request)
                                                         : pipelines_execute(specs, &request);
}

int command_refuse(const Settings *arguments, const char *message)
{
    return command_finish(arguments, NULL,
                          g_error_new_literal(G_OPTION_ERROR, G_OPTION_ERROR_FAILED, message));
}

Settings *arguments_for_load(const Settings *given, const char *source, const char *database)
{
    Settings *arguments = settings_new();
    settings_add(arguments, "file", source, 0);
    settings_add(arguments, "export", database, 0);
    for (size_t i = 0; i < given->len; i++) {
        const Setting *setting = settings_at(given, i);
        if (*setting->key && !word_list_has("file|db", setting->key))
            settings_add(arguments, setting->key, setting->value, 0);
    }
    return arguments;
}
