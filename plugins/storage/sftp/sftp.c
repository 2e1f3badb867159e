/* Files on an SSH server. */
#include "server.h"

#include <inttypes.h>
#include <weir/plugin.h>

const char *server_path(const Server *server, const char *url)
{
    const char *path = url + MIN(server->root_length, strlen(url));
    if (g_str_has_prefix(path, "/~/"))
        path += strlen("/~/");
    return *path && !g_str_equal(path, "/~") ? path : ".";
}

bool server_fail(Server *server, const char *action, const char *path, WeirError **error)
{
    if (!ssh_is_connected(server->ssh) || ssh_channel_is_eof(server->sftp->channel))
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "cannot %s %s: the connection was lost",
                            action, path);
    bool missing = sftp_get_error(server->sftp) == SSH_FX_NO_SUCH_FILE;
    return weir_fail_as(error, missing ? WEIR_ERROR_NOT_FOUND : WEIR_ERROR_FATAL,
                        "cannot %s %s: %s", action, path, ssh_get_error(server->ssh));
}

char *server_version(sftp_attributes attributes)
{
    return g_strdup_printf("%" PRIx32 ".%" PRIx64, attributes->mtime, attributes->size);
}

static bool remove_file(void *self, const char *url, WeirError **error)
{
    Server *server = self;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
    const char *path = server_path(server, url);
    return sftp_unlink(server->sftp, path) == SSH_OK ||
           sftp_get_error(server->sftp) == SSH_FX_NO_SUCH_FILE ||
           server_fail(server, "remove", path, error);
}

static void close_server(void *self)
{
    Server *server = self;
    g_clear_pointer(&server->sftp, sftp_free);
    if (server->ssh) {
        ssh_disconnect(server->ssh);
        ssh_free(server->ssh);
    }
    g_mutex_clear(&server->lock);
    g_free(server);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, close_server)

static void *open_server(WeirContext *context, const void *data, const char *url, WeirError **error)
{
    const TunnelConfig *config = data;
    g_autoptr(Server) server = g_new0(Server, 1);
    server->context = context;
    const char *authority = strstr(url, "://") + strlen("://");
    server->root_length = authority + strcspn(authority, "/") - url;
    g_autofree char *root = g_strndup(url, server->root_length);
    server->ssh = session_new(context, config, root, error);
    if (!server->ssh)
        return NULL;

    g_autofree char *host = session_host(server->ssh);
    int through = config->ssh && config->ssh[0]
                      ? tunnel_port(context, config, host, session_port(server->ssh), error)
                      : 0;
    g_autoptr(GUri) uri = g_uri_parse(root, SESSION_URL_FLAGS, NULL);
    if (through < 0 ||
        !session_connect(context, config, server->ssh, g_uri_get_password(uri), through, error))
        return NULL;
    server->sftp = sftp_new(server->ssh);
    if (server->sftp && sftp_init(server->sftp) == SSH_OK)
        return g_steal_pointer(&server);
    weir_fail(error, "%s does not offer SFTP: %s", host, ssh_get_error(server->ssh));
    return NULL;
}

static const WeirStorageClass storage = {
    .size = sizeof storage,
    .options = tunnel_options,
    .config_size = sizeof(TunnelConfig),
    .open = open_server,
    .open_input = server_open_input,
    .list = server_list,
    .open_output = server_open_output,
    .remove = remove_file,
    .close = close_server,
};

static const WeirPlugin plugin = {
    .size = sizeof plugin,
    .name = "sftp",
    .summary = "Files on an SSH server",
    .schemes = "sftp",
    .storage = &storage,
};

WEIR_MODULE(&plugin)
