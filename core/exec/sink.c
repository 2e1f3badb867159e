#include "exec/sink.h"

#include "exec/file_sink.h"

static void *open_watcher(const WeirSinkRequest *request, GError **error G_GNUC_UNUSED)
{
    return (void *)request->config;
}

static void close_watcher(void *self G_GNUC_UNUSED)
{
}

bool sink_always_rolls_back(void *self G_GNUC_UNUSED)
{
    return true;
}

Sink *sink_new_watcher(Run *run, const char *name,
                       bool (*begin)(void *data, const WeirSchema *schema, GError **error),
                       bool (*write)(void *data, const WeirPiece *piece, GError **error),
                       void *data)
{
    Sink *sink = g_new0(Sink, 1);
    sink->context = run_add_context(run, PARTY_OTHER, name, NULL);
    sink->class.base = (WeirSinkClass){
        sizeof(WeirSinkClass), .open = open_watcher, .can_roll_back = sink_always_rolls_back,
        .begin = begin,        .write = write,       .close = close_watcher};
    sink->request = (WeirSinkRequest){sink->context, data};
    return sink;
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sink, sink_free)

Sink *sink_new(Run *run, const char *name, Endpoint *endpoint, GError **error)
{
    g_autoptr(Sink) sink = g_new0(Sink, 1);
    sink->endpoint = endpoint;
    bool piped = g_str_equal(endpoint->url, "-");
    sink->context = run_add_context(run, PARTY_SINK, name, piped ? "stdout" : endpoint->url);
    sink->query = endpoint->write->query;
    sink->request = (WeirSinkRequest){sink->context, .url = endpoint->url};
    if (endpoint->role == ROLE_STORAGE) {
        if (!file_sink_choose_format(endpoint, error))
            return NULL;
        sink->class = endpoint_writes_folder(endpoint) ? folder_sink_class : file_sink_class;
        sink->flags = endpoint->format->flags;
        sink->request.config = sink;
        return g_steal_pointer(&sink);
    }
    const WeirPlugin *plugin;
    if (!(sink->config = endpoint_config(endpoint, endpoint->plugin, ROLE_SINK, &plugin, error)))
        return NULL;
    sink->class.base = *plugin->sink;
    sink->flags = plugin->flags;
    sink->request.config = sink->config;
    return g_steal_pointer(&sink);
}

void sink_free(Sink *sink)
{
    sink_close(sink);
    config_free(sink->config);
    endpoint_free(sink->endpoint);
    g_free(sink);
}

bool sink_checked(Sink *sink, bool done, GError **error)
{
    if (!done)
        error_name_place(error, sink->context->url);
    return done;
}

bool sink_open(Sink *sink, GError **error)
{
    if (sink->self)
        return true;
    sink->self = sink->class.base.open(&sink->request, error);
    if (sink->self)
        run_watch(sink->context->run, sink->class.base.interrupt, sink->self);
    return sink_checked(sink, sink->self != NULL, error);
}

void sink_close(Sink *sink)
{
    if (!sink->self)
        return;
    run_unwatch(sink->context->run, sink->self);
    sink->class.base.close(g_steal_pointer(&sink->self));
    g_clear_pointer(&sink->schema, weir_schema_unref);
}

bool sink_can_roll_back(Sink *sink)
{
    return sink->class.base.can_roll_back && sink->class.base.can_roll_back(sink->self);
}

bool sink_is_held(Sink *sink)
{
    return sink->class.is_held && sink->class.is_held(sink->self);
}
