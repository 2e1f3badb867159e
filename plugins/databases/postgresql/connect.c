/* libpq's own conventions (PGHOST, service files, .pgpass) all hold; weir's options go over them.
 */
#include "server.h"

#include <poll.h>

enum { DEFAULT_PORT = 5432 };

typedef struct {
    GPtrArray *keywords, *values;
} Settings;

/* Of two settings with one keyword, libpq takes the later. */
static void set(Settings *settings, const char *keyword, const char *value)
{
    if (!value)
        return;
    g_ptr_array_add(settings->keywords, g_strdup(keyword));
    g_ptr_array_add(settings->values, g_strdup(value));
}

static PGconn *start(const Settings *settings)
{
    return PQconnectStartParams((const char *const *)settings->keywords->pdata,
                                (const char *const *)settings->values->pdata, false);
}

static const char *value_of(const PQconninfoOption *options, const char *keyword)
{
    for (; options && options->keyword; options++) {
        if (g_str_equal(options->keyword, keyword))
            return options->val && *options->val ? options->val : NULL;
    }
    return NULL;
}

/* libpq tells what its settings come to only through a connection, so this starts one with a
 * setting that it turns down before it looks up any host. */
static PGconn *resolve(Settings *settings)
{
    set(settings, "target_session_attrs", "none");
    PGconn *probe = start(settings);
    g_ptr_array_remove_index(settings->keywords, settings->keywords->len - 1);
    g_ptr_array_remove_index(settings->values, settings->values->len - 1);
    return probe;
}

static const char *farthest_host(char **hosts)
{
    while (hosts[0] && hosts[1] && sql_host_is_local(hosts[0]))
        hosts++;
    return hosts[0];
}

static void set_tls(Settings *settings, const SqlServerConfig *server,
                    const PQconninfoOption *given, const PQconninfoOption *resolved)
{
    static const char *const modes[] = {"allow", "disable", "require", "verify-ca", "verify-full"};
    const char *address = value_of(resolved, "hostaddr");
    const char *list = address ? address : value_of(resolved, "host");
    g_auto(GStrv) hosts = g_strsplit(list ? list : "", ",", 0);
    const char *mode = value_of(resolved, "sslmode");
    bool chosen = value_of(given, "sslmode") || g_getenv("PGSSLMODE") ||
                  (mode && !g_str_equal(mode, "prefer"));
    if (server->tls != SQL_TLS_DEFAULT || !chosen)
        mode = modes[sql_tls_mode(server, farthest_host(hosts))];
    set(settings, "sslmode", mode);
    set(settings, "sslrootcert", server->ca_cert);

    g_autofree char *own = g_build_filename(g_get_home_dir(), ".postgresql", "root.crt", NULL);
    if (mode && g_str_has_prefix(mode, "verify") && !server->ca_cert &&
        !value_of(resolved, "sslrootcert"))
        set(settings, "sslrootcert",
            g_file_test(own, G_FILE_TEST_EXISTS) ? own : sql_system_certificates());
}

static bool set_tunnel(Settings *settings, const SqlAddress *address, const PGconn *probe,
                       const PQconninfoOption *resolved, GError **error)
{
    const TunnelConfig *tunnel = &address->config->server.tunnel;
    if (!tunnel_wanted(tunnel))
        return true;
    const char *host = value_of(resolved, "host"), *far = value_of(resolved, "hostaddr");
    const char *port = value_of(resolved, "port");
    host = host ? host : "localhost";
    if (strpbrk(host, ",/"))
        return weir_fail(error, "a tunnel leads to one host and port, not to %s", host);
    int near = tunnel_port(address->context, tunnel, far ? far : host,
                           port ? (int)g_ascii_strtoll(port, NULL, 10) : DEFAULT_PORT, error);
    g_autofree char *number = g_strdup_printf("%d", near);
    set(settings, "host", host);
    set(settings, "hostaddr", TUNNEL_HOST);
    set(settings, "port", number);
    /* .pgpass knows the server by its own port. */
    set(settings, "password", *PQpass(probe) ? PQpass(probe) : NULL);
    return near > 0;
}

static bool gather_settings(Settings *settings, const SqlAddress *address, GError **error)
{
    const SqlServerConfig *server = &address->config->server;
    g_autofree char *url = g_strconcat("postgresql", strchr(address->url, ':'), NULL);
    char *problem = NULL;
    g_autoptr(PQconninfoOption) given = PQconninfoParse(url, &problem);
    if (!given) {
        /* What libpq quotes of a malformed URL may be a part of its password. */
        if (problem && strstr(problem, "query parameter"))
            weir_fail(error, "%s", g_strchomp(problem));
        else
            weir_fail(error, SQL_MALFORMED_URL);
        PQfreemem(problem);
        return false;
    }
    set(settings, "fallback_application_name", "weir");
    for (const PQconninfoOption *option = given; option->keyword; option++)
        set(settings, option->keyword, option->val);
    set(settings, "dbname", server->database);
    set(settings, "password", server->password);
    set(settings, "client_encoding", "UTF8");

    PGconn *probe = resolve(settings);
    g_autoptr(PQconninfoOption) resolved = PQconninfo(probe);
    set_tls(settings, server, given, resolved);
    bool routed = set_tunnel(settings, address, probe, resolved, error);
    PQfinish(probe);
    return routed;
}

static bool fail_to_connect(const Server *server, GError **error)
{
    g_auto(GStrv) lines = g_strsplit(PQerrorMessage(server->connection), "\n", 2);
    const char *message = lines[0] ? lines[0] : "cannot connect";
    if (strstr(message, "SSL") || strstr(message, "certificate"))
        return weir_fail(error, "%s" SQL_TLS_ADVICE, message);
    if (PQconnectionNeedsPassword(server->connection))
        return weir_fail(error, "%s; put it in the URL, in PGPASSWORD or in ~/.pgpass", message);
    bool lasting = g_regex_match_simple("FATAL:(?!.*(system is|too many|slots))|invalid", message,
                                        G_REGEX_RAW, 0);
    return weir_fail_as(error, lasting ? WEIR_ERROR_FATAL : WEIR_ERROR_TRANSIENT, "%s", message);
}

static bool finish_connecting(Server *server, int64_t timeout, GError **error)
{
    int64_t started = g_get_monotonic_time();
    PostgresPollingStatusType status = PQstatus(server->connection) == CONNECTION_BAD
                                           ? PGRES_POLLING_FAILED
                                           : PGRES_POLLING_WRITING;
    while (status != PGRES_POLLING_OK) {
        if (status == PGRES_POLLING_FAILED)
            return fail_to_connect(server, error);
        if (timeout && g_get_monotonic_time() - started > timeout)
            return weir_fail_as(
                error, WEIR_ERROR_TRANSIENT,
                "timed out waiting for the server; --connect-timeout sets how long");
        int came =
            postgresql_poll(server, status == PGRES_POLLING_READING ? POLLIN : POLLOUT, error);
        if (came < 0)
            return false;
        if (came)
            status = PQconnectPoll(server->connection);
    }
    return PQsetnonblocking(server->connection, true) == 0 || postgresql_fail(server, NULL, error);
}

static void on_notice(void *data, const PGresult *notice)
{
    const char *message = PQresultErrorField(notice, PG_DIAG_MESSAGE_PRIMARY);
    weir_log(((Server *)data)->base.context, "the server says: %s", message ? message : "");
}

static bool set_up_session(Server *server, const SqlConfig *config, SqlAccess access,
                           GError **error)
{
    PQsetNoticeReceiver(server->connection, on_notice, server);
    g_autofree char *sql = g_strdup_printf(
        "SET TimeZone = 'UTC'; SET DateStyle = ISO; SET extra_float_digits = 3; "
        "SET standard_conforming_strings = on; SET idle_in_transaction_session_timeout = 0; "
        "SET lock_timeout = %" G_GINT64_FORMAT "; %s",
        MIN((config->lock_timeout + 999) / 1000, G_MAXINT),
        access == SQL_READING
            ? "SET default_transaction_read_only = on; SET synchronize_seqscans = off"
            : "SET jit = off; SET work_mem = '32MB'");
    return sql_execute(&server->base, sql, error);
}

SqlConnection *postgresql_connect(const SqlAddress *address, SqlAccess access, GError **error)
{
    g_autoptr(GPtrArray) keywords = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_autoptr(GPtrArray) values = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    Settings settings = {keywords, values};
    if (!gather_settings(&settings, address, error))
        return NULL;
    Server *server = g_new0(Server, 1);
    server->base = (SqlConnection){&postgresql_driver, address->context};
    server->access = access;
    server->connection = start(&settings);
    if (finish_connecting(server, address->config->server.connect_timeout, error) &&
        set_up_session(server, address->config, access, error))
        return &server->base;
    postgresql_disconnect(&server->base);
    return NULL;
}

void postgresql_disconnect(SqlConnection *connection)
{
    Server *server = (Server *)connection;
    /* A busy server notices a closed connection only when it next has something to send. */
    if (PQtransactionStatus(server->connection) == PQTRANS_ACTIVE) {
        PGcancel *cancel = PQgetCancel(server->connection);
        char problem[256];
        PQcancel(cancel, problem, sizeof problem);
        PQfreeCancel(cancel);
    }
    PQfinish(server->connection);
    g_free(server);
}
