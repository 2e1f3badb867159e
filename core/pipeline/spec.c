#include "pipeline/spec.h"

static void endpoint_spec_free(void *data)
{
    EndpointSpec *endpoint = data;
    g_free(endpoint->name);
    g_free(endpoint->url);
    g_ptr_array_unref(endpoint->settings);
    g_clear_pointer(&endpoint->tables, g_ptr_array_unref);
    g_free(endpoint);
}

GPtrArray *endpoint_specs_new(void)
{
    return g_ptr_array_new_with_free_func(endpoint_spec_free);
}

EndpointSpec *endpoint_specs_add(GPtrArray *list, const char *name, const char *url)
{
    EndpointSpec *endpoint = g_new(EndpointSpec, 1);
    *endpoint = (EndpointSpec){g_strdup(name), g_strdup(url), settings_new()};
    g_ptr_array_add(list, endpoint);
    return endpoint;
}

static void check_free(void *data)
{
    CheckSpec *check = data;
    g_free(check->name);
    g_strfreev(check->columns);
    g_free(check->sql);
    g_free(check);
}

CheckSpec *spec_add_check(Spec *spec, CheckKind kind, const char *name)
{
    CheckSpec *check = g_new(CheckSpec, 1);
    *check = (CheckSpec){kind, g_strdup(name)};
    g_ptr_array_add(spec->checks, check);
    return check;
}

Spec *spec_new(const char *name)
{
    Spec *spec = g_new0(Spec, 1);
    spec->name = g_strdup(name);
    spec->sources = endpoint_specs_new();
    spec->sinks = endpoint_specs_new();
    spec->parameters = settings_new();
    spec->settings = settings_new();
    spec->path_settings = settings_new();
    spec->checks = g_ptr_array_new_with_free_func(check_free);
    return spec;
}

void spec_free(Spec *spec)
{
    g_free(spec->name);
    g_free(spec->path);
    g_free(spec->folder);
    g_ptr_array_unref(spec->sources);
    g_ptr_array_unref(spec->sinks);
    g_free(spec->query);
    g_ptr_array_unref(spec->parameters);
    g_ptr_array_unref(spec->settings);
    g_ptr_array_unref(spec->path_settings);
    g_ptr_array_unref(spec->checks);
    g_strfreev(spec->failure_command);
    g_free(spec->failure_url);
    g_clear_error(&spec->mistake);
    g_clear_pointer(&spec->timeless, spec_free);
    g_free(spec);
}
