#include "pipeline/print.h"

#include "pipeline/profiles.h"
#include "pipeline/variables.h"
#include "run/url.h"
#include "table/endpoint.h"
#include <string.h>
#include <yaml.h>

typedef struct {
    yaml_document_t document;
    const char *owner; /* the endpoint whose secrets are being named */
    bool in_variables; /* whose names alone tell that they are secrets */
    GString *text;
    const char *copied;
} Printer;

static int add_text(Printer *printer, const char *text)
{
    bool means_nothing = word_list_has("null|~|-", text) || !*text;
    yaml_scalar_style_t style = means_nothing        ? YAML_SINGLE_QUOTED_SCALAR_STYLE
                                : strchr(text, '\n') ? YAML_LITERAL_SCALAR_STYLE
                                                     : YAML_ANY_SCALAR_STYLE;
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return yaml_document_add_scalar(&printer->document, NULL, (yaml_char_t *)valid, -1, style);
}

static void add_member(Printer *printer, int map, const char *key, int value)
{
    yaml_document_append_mapping_pair(&printer->document, map, add_text(printer, key), value);
}

static int add_map(Printer *printer, int parent, const char *key)
{
    int map = yaml_document_add_mapping(&printer->document, NULL, YAML_BLOCK_MAPPING_STYLE);
    if (parent)
        add_member(printer, parent, key, map);
    return map;
}

static void append_literal(Printer *printer, const char *end)
{
    g_autoptr(GString) literal = g_string_new_len(printer->copied, end - printer->copied);
    g_string_replace(literal, "${", "$${", 0);
    g_string_append(printer->text, literal->str);
}

static void append_variable(WeirText secret, const char *name, void *data)
{
    Printer *printer = data;
    append_literal(printer, secret.data);
    printer->copied = secret.data + secret.size;
    g_autofree char *joined = g_strconcat(printer->owner, "_", name, NULL);
    g_autofree char *variable = g_ascii_strup(joined, -1);
    g_string_append_printf(printer->text, "${%s%s}", g_ascii_isalpha(*variable) ? "" : "WEIR_",
                           g_strcanon(variable, G_CSET_A_2_Z G_CSET_DIGITS, '_'));
}

static int add_value(Printer *printer, const char *key, const char *value)
{
    g_autoptr(GString) text = printer->text = g_string_new(NULL);
    printer->copied = value;
    /* Items such as "Authorization: Bearer ..." have names of their own. */
    g_autofree char *item = g_strndup(value, strcspn(value, ":="));
    const char *rest = value + strlen(item);
    bool is_pair = *rest && word_list_has("headers|header", key);
    rest += is_pair ? 1 + strspn(rest + 1, " ") : 0;
    if (is_pair && (name_suggests_secret(item) || endpoint_option_is_secret(key)))
        append_variable((WeirText){rest, strlen(rest)}, item, printer);
    else if (endpoint_option_is_secret(key) || (printer->in_variables && name_suggests_secret(key)))
        append_variable((WeirText){value, strlen(value)}, key, printer);
    else
        url_walk_secrets(value, append_variable, printer);
    append_literal(printer, value + strlen(value));
    return add_text(printer, text->str);
}

static char *absolute(const char *path)
{
    if (g_str_equal(path, "-") || *path == '/' || *path == '~')
        return g_strdup(path);
    g_autofree char *here = g_get_current_dir();
    return g_strconcat(here, "/", path, NULL);
}

static void add_settings(Printer *printer, int map, const Settings *settings,
                         const WeirOption *table)
{
    g_autoptr(GHashTable) done = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < settings->len; i++) {
        const char *key = settings_at(settings, i)->key;
        if (!g_hash_table_add(done, (char *)key))
            continue;
        const WeirOption *option = options_find(table, key);
        g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(int));
        for (size_t j = i; j < settings->len; j++) {
            const Setting *setting = settings_at(settings, j);
            if (!g_str_equal(setting->key, key))
                continue;
            bool is_path = option && option->type == WEIR_OPTION_PATH;
            g_autofree char *value = is_path ? absolute(setting->value) : g_strdup(setting->value);
            g_array_append_vals(values, &(int){add_value(printer, key, value)}, 1);
        }
        int node = values->len == 1 ? g_array_index(values, int, 0)
                                    : yaml_document_add_sequence(&printer->document, NULL,
                                                                 YAML_FLOW_SEQUENCE_STYLE);
        for (size_t j = 0; values->len > 1 && j < values->len; j++)
            yaml_document_append_sequence_item(&printer->document, node,
                                               g_array_index(values, int, j));
        add_member(printer, map, key, node);
    }
}

/* A database that is also a file format has a path after its three slashes. */
static char *absolute_url(const char *url, const Endpoint *endpoint)
{
    g_autofree char *scheme = url_scheme(url);
    if (!scheme)
        return endpoint && endpoint->role == ROLE_STORAGE ? absolute(url) : g_strdup(url);
    const char *path = url + strlen(scheme) + strlen("://");
    if (!endpoint || endpoint->role == ROLE_STORAGE || !endpoint->plugin->suffixes ||
        *path != '/' || path[1] == ':')
        return g_strdup(url);
    g_autofree char *whole = absolute(path + 1);
    return g_strconcat(scheme, ":///", whole, NULL);
}

static void add_endpoints(Printer *printer, int root, Party party, const GPtrArray *list)
{
    int map = list->len ? add_map(printer, root, party == PARTY_SINK ? "sinks" : "sources") : 0;
    for (size_t i = 0; i < list->len; i++) {
        const EndpointSpec *spec = list->pdata[i];
        g_autoptr(Settings) settings = settings_copy(spec->settings);
        g_autofree char *resolved = profile_resolve(party, spec->url, settings, false, NULL);
        g_autoptr(Endpoint) endpoint =
            resolved ? endpoint_new(party, resolved, settings, NULL, NULL) : NULL;
        const WeirPlugin *plugin = endpoint ? manifest_load(endpoint->plugin, NULL) : NULL;
        g_autofree char *url = absolute_url(spec->url, endpoint);
        int entry = add_map(printer, map, spec->name);
        printer->owner = spec->name;
        add_member(printer, entry, "url", add_value(printer, "url", url));
        add_settings(printer, entry, spec->settings,
                     plugin ? plugin_options(plugin, endpoint->role, NULL) : NULL);
    }
    printer->owner = "weir";
}

static int append_output(void *out, unsigned char *bytes, size_t size)
{
    g_string_append_len(out, (char *)bytes, (gssize)size);
    return 1;
}

char *pipeline_print(const Spec *spec)
{
    Printer printer = {.owner = "weir", .in_variables = true};
    yaml_document_initialize(&printer.document, NULL, NULL, NULL, 1, 1);
    int root = add_map(&printer, 0, NULL);
    g_autoptr(Settings) given = settings_new();
    for (size_t i = 0; i < spec->parameters->len; i++) {
        const Setting *parameter = settings_at(spec->parameters, i);
        if (!variable_is_built_in(parameter->key))
            settings_add(given, parameter->key, parameter->value, 0);
    }
    if (given->len)
        add_settings(&printer, add_map(&printer, root, "vars"), given, NULL);
    printer.in_variables = false;
    add_endpoints(&printer, root, PARTY_SOURCE, spec->sources);
    if (spec->query)
        add_member(&printer, root, "query", add_value(&printer, "query", spec->query));
    if (spec->path_settings->len)
        add_settings(&printer, add_map(&printer, root, "paths"), spec->path_settings, NULL);
    add_endpoints(&printer, root, PARTY_SINK, spec->sinks);
    add_settings(&printer, root, spec->settings, run_options);

    GString *out = g_string_new(NULL);
    yaml_emitter_t emitter;
    yaml_emitter_initialize(&emitter);
    yaml_emitter_set_output(&emitter, append_output, out);
    yaml_emitter_set_unicode(&emitter, 1);
    yaml_emitter_set_width(&emitter, -1);
    yaml_emitter_dump(&emitter, &printer.document);
    yaml_emitter_flush(&emitter);
    yaml_emitter_delete(&emitter);
    return g_string_free(out, FALSE);
}
