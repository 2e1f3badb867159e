/* A tunnel is a chain of relays: each SSH server is reached through the relay before it. */
#include "dial.h"
#include "relay.h"
#include "session.h"

const WeirOption tunnel_options[] = {
    {.name = "ssh",
     .type = WEIR_OPTION_NAMES,
     .offset = offsetof(TunnelConfig, ssh),
     .help = "Connect through this SSH server, user@host[:port]; repeat for jump hosts, in order"},
    {.name = "ssh_key",
     .type = WEIR_OPTION_PATH,
     .offset = offsetof(TunnelConfig, ssh_key),
     .help = "SSH private key file, OpenSSH or PEM (default: the keys of ssh-agent and ~/.ssh)"},
    {.name = "ssh_password_env",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(TunnelConfig, ssh_password_env),
     .help = "Variable that holds the SSH password or the key's passphrase (default: "
             "WEIR_SSH_PASSWORD, else a prompt)"},
    {.name = "ssh_agent",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(TunnelConfig, ssh_agent),
     .help = "Log in with the keys of ssh-agent (SSH_AUTH_SOCK)"},
    {.name = "ssh_accept_new",
     .type = WEIR_OPTION_BOOL,
     .offset = offsetof(TunnelConfig, ssh_accept_new),
     .help = "Trust and remember an SSH host key not seen before; a changed key is always refused"},
    {.name = "known_hosts",
     .type = WEIR_OPTION_PATH,
     .offset = offsetof(TunnelConfig, known_hosts),
     .help = "SSH known hosts file (default: ~/.ssh/known_hosts)"},
    {.name = "proxy",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(TunnelConfig, proxy),
     .help = "Reach the server, or the first SSH server, through socks5://host:port or "
             "http://host:port"},
    {0},
};

typedef struct {
    WeirContext *context;
    const TunnelConfig *config;
    const char *host;
    int port;
} Route;

bool tunnel_wanted(const TunnelConfig *config)
{
    return config->proxy || (config->ssh && config->ssh[0]);
}

static ssh_session new_hop(const Route *route, const char *hop, WeirError **error)
{
    g_autofree char *url =
        g_str_has_prefix(hop, "ssh://") ? g_strdup(hop) : g_strconcat("ssh://", hop, NULL);
    return session_new(route->context, route->config, url, error);
}

/* Logs in to `session`, which it takes over, and adds a relay from there to host:port. */
static bool extend(const Route *route, Relay **chain, ssh_session session, const char *host,
                   int port, WeirError **error)
{
    if (!session_connect(route->context, route->config, session, NULL,
                         *chain ? relay_port(*chain) : 0, error)) {
        ssh_free(session);
        return false;
    }
    *chain = relay_new(route->context, *chain, session, NULL, host, port, error);
    return *chain != NULL;
}

static void *make_chain(void *data, WeirError **error)
{
    const Route *route = data;
    const char *const *hops = route->config->ssh;
    if (!hops || !hops[0])
        return relay_new(route->context, NULL, NULL, route->config->proxy, route->host, route->port,
                         error);

    g_autoptr(Relay) chain = NULL;
    g_auto(ssh_session) session = new_hop(route, hops[0], error);
    if (!session)
        return NULL;
    for (size_t i = 1; hops[i]; i++) {
        g_auto(ssh_session) next = new_hop(route, hops[i], error);
        if (!next)
            return NULL;
        g_autofree char *host = session_host(next);
        if (!extend(route, &chain, g_steal_pointer(&session), host, session_port(next), error))
            return NULL;
        session = g_steal_pointer(&next);
    }
    if (!extend(route, &chain, g_steal_pointer(&session), route->host, route->port, error))
        return NULL;
    return g_steal_pointer(&chain);
}

static void free_chain(void *chain)
{
    relay_free(chain);
}

int tunnel_port(WeirContext *context, const TunnelConfig *config, const char *host, int port,
                WeirError **error)
{
    if (!tunnel_wanted(config))
        return 0;
    g_autofree char *hops = config->ssh ? g_strjoinv(" ", (char **)config->ssh) : g_strdup("");
    g_autofree char *key =
        g_strdup_printf("tunnel %s %d %s %s", host, port, config->proxy ? config->proxy : "", hops);
    Route route = {context, config, host, port};
    const Relay *chain = weir_shared(context, key, make_chain, &route, free_chain, error);
    return chain ? relay_port(chain) : -1;
}
