/* Reaching a server through SSH jump hosts and proxies. */
#ifndef WEIR_COMMON_TUNNEL_H
#define WEIR_COMMON_TUNNEL_H

#include <weir/context.h>
#include <weir/options.h>

#define TUNNEL_HOST "127.0.0.1"

typedef struct {
    const char *const *ssh;
    const char *ssh_key;
    const char *ssh_password_env;
    bool ssh_agent;
    bool ssh_accept_new;
    const char *known_hosts;
    const char *proxy;
} TunnelConfig;

/* For a WEIR_OPTION_GROUP whose offset is that of a TunnelConfig. */
extern const WeirOption tunnel_options[];

bool tunnel_wanted(const TunnelConfig *config);

/* A port of TUNNEL_HOST that leads to host:port, 0 if the options ask for no tunnel, or -1.
 *
 * The port takes any number of connections at once, from this process only. It stays open until
 * the run ends, even while the run is stopping, so that a cancel or a rollback gets through; asking
 * again gives the same port. TLS must still be verified against `host`. */
int tunnel_port(WeirContext *context, const TunnelConfig *config, const char *host, int port,
                WeirError **error);

#endif
