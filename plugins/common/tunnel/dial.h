/* Opening a TCP connection, directly or through a proxy. */
#ifndef WEIR_COMMON_DIAL_H
#define WEIR_COMMON_DIAL_H

#include <weir/context.h>

enum { DIAL_SECONDS = 30 };

/* A connected, non-blocking socket, or -1. `proxy` is NULL or a socks5:// or http:// URL; a proxy
 * looks the host's name up itself. With no context, the wait cannot be cancelled. */
int dial(WeirContext *context, const char *proxy, const char *host, int port, WeirError **error);

#endif
