/* A loopback port, and a thread that carries its connections to one host and port. */
#ifndef WEIR_COMMON_RELAY_H
#define WEIR_COMMON_RELAY_H

#include <glib.h>
#include <libssh/libssh.h>
#include <weir/context.h>

typedef struct Relay Relay;

/* Goes through `session` or, if that is NULL, through `proxy`; fails if the host cannot be reached.
 * Takes over the session and `before`, the relay that carries the session, even on failure. */
Relay *relay_new(WeirContext *context, Relay *before, ssh_session session, const char *proxy,
                 const char *host, int port, WeirError **error);
int relay_port(const Relay *relay);
void relay_free(Relay *relay);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Relay, relay_free)

#endif
