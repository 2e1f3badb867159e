#include "session.h"

#include "dial.h"

#include <poll.h>

enum { CANCEL_CHECK_MILLISECONDS = 100 };

static char *known_hosts_path(const TunnelConfig *config)
{
    return config->known_hosts ? g_strdup(config->known_hosts)
                               : g_build_filename(g_get_home_dir(), ".ssh", "known_hosts", NULL);
}

ssh_session session_new(WeirContext *context, const TunnelConfig *config, const char *url,
                        WeirError **error)
{
    g_autoptr(GUri) uri = g_uri_parse(url, SESSION_URL_FLAGS, NULL);
    g_auto(ssh_session) session = ssh_new();
    if (!uri || !g_uri_get_host(uri) ||
        ssh_options_set(session, SSH_OPTIONS_HOST, g_uri_get_host(uri)) != SSH_OK) {
        weir_fail(error, "an SSH server is written user@host or user@host:port");
        return NULL;
    }
    g_autofree char *folder = g_build_filename(g_get_home_dir(), ".ssh", NULL);
    ssh_options_set(session, SSH_OPTIONS_SSH_DIR, folder);
    if (ssh_options_parse_config(session, NULL) != SSH_OK)
        weir_warn(context, "cannot read all of %s/config: %s", folder, ssh_get_error(session));

    int port = g_uri_get_port(uri);
    if (port > 0)
        ssh_options_set(session, SSH_OPTIONS_PORT, &port);
    if (g_uri_get_user(uri))
        ssh_options_set(session, SSH_OPTIONS_USER, g_uri_get_user(uri));
    /* These come after the config file, so that it cannot turn the check of host keys off. */
    g_autofree char *known_hosts = known_hosts_path(config);
    ssh_options_set(session, SSH_OPTIONS_KNOWNHOSTS, known_hosts);
    ssh_options_set(session, SSH_OPTIONS_STRICTHOSTKEYCHECK, &(int){1});
    ssh_options_set(session, SSH_OPTIONS_TIMEOUT, &(long){DIAL_SECONDS});
    return g_steal_pointer(&session);
}

char *session_host(ssh_session session)
{
    char *host = NULL;
    ssh_options_get(session, SSH_OPTIONS_HOST, &host);
    return host;
}

int session_port(ssh_session session)
{
    unsigned port = 0;
    ssh_options_get_port(session, &port);
    return (int)port;
}

static bool shake_hands(WeirContext *context, ssh_session session, const char *host,
                        WeirError **error)
{
    int64_t deadline = g_get_monotonic_time() + DIAL_SECONDS * G_TIME_SPAN_SECOND;
    ssh_set_blocking(session, 0);
    int result;
    while ((result = ssh_connect(session)) == SSH_AGAIN && g_get_monotonic_time() < deadline) {
        if (!weir_keep_going(context, error))
            return false;
        short writing = ssh_get_poll_flags(session) & SSH_WRITE_PENDING ? POLLOUT : 0;
        poll(&(struct pollfd){ssh_get_fd(session), (short)(POLLIN | writing), 0}, 1,
             CANCEL_CHECK_MILLISECONDS);
    }
    ssh_set_blocking(session, 1);
    if (result == SSH_OK)
        return true;
    return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "no SSH connection to %s:%d: %s", host,
                        session_port(session),
                        result == SSH_AGAIN ? "timed out" : ssh_get_error(session));
}

static char *fingerprint(ssh_session session)
{
    ssh_key key = NULL;
    unsigned char *hash = NULL;
    size_t size = 0;
    char *text = NULL;
    if (ssh_get_server_publickey(session, &key) == SSH_OK &&
        ssh_get_publickey_hash(key, SSH_PUBLICKEY_HASH_SHA256, &hash, &size) == SSH_OK)
        text = ssh_get_fingerprint_hash(SSH_PUBLICKEY_HASH_SHA256, hash, size);
    ssh_clean_pubkey_hash(&hash);
    ssh_key_free(key);
    return text ? text : g_strdup("no fingerprint");
}

static bool check_host_key(WeirContext *context, const TunnelConfig *config, ssh_session session,
                           const char *host, WeirError **error)
{
    enum ssh_known_hosts_e state = ssh_session_is_known_server(session);
    if (state == SSH_KNOWN_HOSTS_OK)
        return true;
    g_autofree char *path = known_hosts_path(config);
    g_autofree char *key = fingerprint(session);
    int port = session_port(session);
    if (state == SSH_KNOWN_HOSTS_ERROR)
        return weir_fail(error, "cannot read %s: %s", path, ssh_get_error(session));
    if (state == SSH_KNOWN_HOSTS_CHANGED || state == SSH_KNOWN_HOSTS_OTHER)
        return weir_fail(error,
                         "the SSH host key of %s:%d has changed, to %s, so this may be another "
                         "machine; if the change is expected, remove the host's line from %s",
                         host, port, key, path);
    if (!config->ssh_accept_new)
        return weir_fail(error,
                         "the SSH host key of %s:%d (%s) is unknown: it is not in %s; trust it "
                         "with --ssh-accept-new, or name another file with --known-hosts",
                         host, port, key, path);
    if (ssh_session_update_known_hosts(session) != SSH_OK)
        return weir_fail(error, "cannot add the host key to %s: %s", path, ssh_get_error(session));
    weir_log(context, "added the SSH host key of %s:%d (%s) to %s", host, port, key, path);
    return true;
}

static bool has_proxy_command(ssh_session session)
{
    g_autofree char *command = NULL;
    return ssh_options_get(session, SSH_OPTIONS_PROXYCOMMAND, &command) == SSH_OK;
}

bool session_connect(WeirContext *context, const TunnelConfig *config, ssh_session session,
                     const char *password, int through, WeirError **error)
{
    g_autofree char *host = session_host(session);
    /* libssh itself follows a ProxyJump or ProxyCommand of ~/.ssh/config. */
    if (through || config->proxy || !has_proxy_command(session)) {
        socket_t connected = through
                                 ? dial(context, NULL, TUNNEL_HOST, through, error)
                                 : dial(context, config->proxy, host, session_port(session), error);
        if (connected < 0)
            return false;
        ssh_options_set(session, SSH_OPTIONS_FD, &connected);
    }
    return shake_hands(context, session, host, error) &&
           check_host_key(context, config, session, host, error) &&
           session_log_in(context, config, session, password, error);
}
