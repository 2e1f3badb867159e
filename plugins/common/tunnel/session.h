/* SSH sessions, for tunnels and for SFTP. A session is for one thread at a time. */
#ifndef WEIR_COMMON_SESSION_H
#define WEIR_COMMON_SESSION_H

#include "tunnel.h"

#include <glib.h>
#include <libssh/libssh.h>

/* Relaxed, since people leave an at sign in a name or a password as it is. */
#define SESSION_URL_FLAGS (G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_PARSE_RELAXED)

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(ssh_session, ssh_free, NULL)

/* Not yet connected. The URL is SCHEME://[user@]host[:port], and ~/.ssh/config fills its gaps. */
ssh_session session_new(WeirContext *context, const TunnelConfig *config, const char *url,
                        WeirError **error);
/* For the caller to free. */
char *session_host(ssh_session session);
int session_port(ssh_session session);

/* Connects, checks the host's key and logs in. `through` is a port of TUNNEL_HOST that leads to
 * the host, or 0 to go there directly or by the configured proxy. `password` may be NULL. */
bool session_connect(WeirContext *context, const TunnelConfig *config, ssh_session session,
                     const char *password, int through, WeirError **error);
/* The last step of session_connect(). */
bool session_log_in(WeirContext *context, const TunnelConfig *config, ssh_session session,
                    const char *password, WeirError **error);

#endif
