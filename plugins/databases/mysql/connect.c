/* The [client] group of option files such as ~/.my.cnf fills in what the URL leaves out. */
#include "server.h"

#include <errmsg.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { DEFAULT_PORT = 3306, LONGEST_WAIT = 365 * 86400, KILL_TIMEOUT = 3 * G_USEC_PER_SEC };

/* The library exports this for its trace plugins, but installs no header for it. */
typedef void (*TrafficHook)(int writing, MYSQL *mysql, const unsigned char *data, size_t size);
int ma_pvio_register_callback(my_bool enable, TrafficHook hook);

typedef struct {
    GUri *uri;
    GHashTable *parameters;
    const char *host, *socket, *ca, *cert, *key;
    SqlTls tls;
    bool plain_first;
} Route;

static void clear_route(Route *route)
{
    g_clear_pointer(&route->uri, g_uri_unref);
    g_clear_pointer(&route->parameters, g_hash_table_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Route, clear_route)

static bool read_ssl_mode(Route *route, const char *value, GError **error)
{
    static const char *const modes[] = {"preferred|prefer", "disabled|disable", "required|require",
                                        "verify.ca", "verify.identity|verify.full"};
    for (size_t i = 0; i < G_N_ELEMENTS(modes); i++) {
        g_autofree char *pattern = g_strdup_printf("^(?:%s)$", modes[i]);
        if (g_regex_match_simple(pattern, value, G_REGEX_CASELESS | G_REGEX_RAW, 0)) {
            route->tls = (SqlTls)i;
            route->plain_first = false;
            return true;
        }
    }
    return weir_fail(error,
                     "ssl-mode is DISABLED, PREFERRED, REQUIRED, VERIFY_CA or "
                     "VERIFY_IDENTITY, not %s",
                     value);
}

static bool read_parameter(Route *route, const char *given, const char *value, GError **error)
{
    g_autofree char *name = g_strdelimit(g_ascii_strdown(given, -1), "_", '-');
    if (g_str_equal(name, "ssl-mode") || g_str_equal(name, "sslmode"))
        return read_ssl_mode(route, value, error);
    if (g_str_equal(name, "socket") || g_str_equal(name, "unix-socket"))
        route->socket = value;
    else if (g_str_equal(name, "ssl-ca"))
        route->ca = value;
    else if (g_str_equal(name, "ssl-cert"))
        route->cert = value;
    else if (g_str_equal(name, "ssl-key"))
        route->key = value;
    else if (!g_str_equal(name, "charset"))
        return weir_fail(error, "unknown option in the URL: %s", given);
    return true;
}

static bool read_url(Route *route, const SqlAddress *address, GError **error)
{
    const SqlServerConfig *config = &address->config->server;
    route->uri = g_uri_parse(
        address->url,
        G_URI_FLAGS_PARSE_RELAXED | G_URI_FLAGS_HAS_PASSWORD | G_URI_FLAGS_ENCODED_QUERY, NULL);
    const char *query = route->uri ? g_uri_get_query(route->uri) : NULL;
    route->parameters = g_uri_parse_params(query ? query : "", -1, "&", G_URI_PARAMS_NONE, NULL);
    if (!route->uri || !route->parameters)
        return weir_fail(error, SQL_MALFORMED_URL);
    const char *host = g_uri_get_host(route->uri);
    route->host = host && *host ? host : "localhost";
    route->tls = sql_tls_mode(config, route->host);
    route->plain_first = route->tls == SQL_TLS_DEFAULT;

    GHashTableIter each;
    g_hash_table_iter_init(&each, route->parameters);
    for (void *name, *value; g_hash_table_iter_next(&each, &name, &value);) {
        if (!read_parameter(route, name, value, error))
            return false;
    }
    route->tls = config->tls == SQL_TLS_DEFAULT ? route->tls : (SqlTls)config->tls;
    route->ca = config->ca_cert ? config->ca_cert : route->ca;
    return true;
}

/* With no `ca` the library trusts the one of an option file, or else the system's. */
static void set_tls(MYSQL *mysql, const Route *route)
{
    my_bool wanted = route->tls != SQL_TLS_DISABLE, named = route->tls == SQL_TLS_VERIFY_FULL;
    mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &wanted);
    mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &named);
    if (!wanted)
        return;
    const char *ca = route->ca;
    if (!ca && route->tls == SQL_TLS_VERIFY_CA)
        ca = sql_system_certificates();
    mysql_options(mysql, MYSQL_OPT_SSL_CA, ca);
    mysql_options(mysql, MYSQL_OPT_SSL_CERT, route->cert);
    mysql_options(mysql, MYSQL_OPT_SSL_KEY, route->key);
}

/* The route of the connection that this thread is making. */
static _Thread_local const Route *connecting;

/* The library checks a certificate against the host that it dialled, which may be a tunnel, and has
 * no setting for another. This runs after it has asked for TLS and before the handshake. */
static void on_traffic(int writing, MYSQL *mysql, const unsigned char *data G_GNUC_UNUSED,
                       size_t size G_GNUC_UNUSED)
{
    if (connecting && writing && mysql->host && !g_str_equal(mysql->host, connecting->host)) {
        free(mysql->host);
        mysql->host = strdup(connecting->host);
    }
}

static void *watch_traffic(void *data)
{
    mysql_library_init(0, NULL, NULL);
    ma_pvio_register_callback(true, on_traffic);
    return data;
}

static bool fail_to_connect(Server *server, const Route *route, GError **error)
{
    unsigned number = mysql_errno(server->mysql);
    const char *message = mysql_error(server->mysql);
    if (number == CR_SSL_CONNECTION_ERROR)
        return weir_fail(error, "%s" SQL_TLS_ADVICE, message);
    if (number == CR_SERVER_LOST)
        return weir_fail_as(error, WEIR_ERROR_TRANSIENT,
                            "%s did not answer, or timed out (--connect-timeout): %s", route->host,
                            message);
    return maria_fail(server, number, mysql_sqlstate(server->mysql), message, error);
}

static bool dial(Server *server, const Route *route, int64_t timeout, GError **error)
{
    const SqlServerConfig *config = &server->address.config->server;
    int port = MAX(g_uri_get_port(route->uri), 0);
    int near = tunnel_port(server->base.context, &config->tunnel, route->host,
                           port ? port : DEFAULT_PORT, error);
    if (near < 0)
        return false;
    MYSQL *mysql = server->mysql;
    unsigned protocol = MYSQL_PROTOCOL_TCP, seconds = (unsigned)MIN(sql_seconds(timeout), 86400);
    unsigned uploads = server->access == SQL_WRITING;
    if (port && !route->socket)
        mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(mysql, MYSQL_READ_DEFAULT_GROUP, "weir");
    mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &seconds);
    mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &uploads);
    maria_serve_uploads(server);
    set_tls(mysql, route);

    const char *path = g_uri_get_path(route->uri);
    connecting = route;
    bool connected =
        mysql_real_connect(mysql, near ? TUNNEL_HOST : route->host, g_uri_get_user(route->uri),
                           config->password ? config->password : g_uri_get_password(route->uri),
                           config->database ? config->database : path + (*path == '/'),
                           (unsigned)(near ? near : port), route->socket, CLIENT_MULTI_STATEMENTS);
    connecting = NULL;
    if (!connected)
        return fail_to_connect(server, route, error);
    if (route->tls >= SQL_TLS_REQUIRE && !mysql_get_ssl_cipher(mysql))
        return weir_fail(error, "the server does not offer TLS; --tls disable connects without it");
    server->socket = fcntl(mysql_get_socket(mysql), F_DUPFD_CLOEXEC, 0);
    return true;
}

/* Encrypting for this same host only costs time, so it is done when the server insists. */
static bool log_in(Server *server, const Route *route, int64_t timeout, GError **error)
{
    if (!route->plain_first)
        return dial(server, route, timeout, error);
    Route plain = *route;
    plain.tls = SQL_TLS_DISABLE;
    GError *failure = NULL;
    if (dial(server, &plain, timeout, &failure))
        return true;
    if (!mysql_errno(server->mysql) || weir_error_kind(failure) != WEIR_ERROR_FATAL) {
        g_propagate_error(error, failure);
        return false;
    }
    g_error_free(failure);
    mysql_close(server->mysql);
    server->mysql = mysql_init(NULL);
    return dial(server, route, timeout, error);
}

static bool set_up_session(Server *server, GError **error)
{
    int64_t wait = sql_seconds(server->address.config->lock_timeout);
    wait = wait ? MIN(wait, LONGEST_WAIT) : LONGEST_WAIT;
    /* Strict, so that the server refuses what it would otherwise adjust; and 0 is a value. */
    static const char writing[] =
        "SET sql_mode = CONCAT('STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "
        "IF(@@sql_mode LIKE '%ANSI_QUOTES%', ',ANSI_QUOTES', '')), sql_notes = 1 "
        "/*M! , max_error_count = 1024, join_cache_level = 6 */; "
        "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED";
    static const char reading[] = "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ "
                                  "ONLY; START TRANSACTION WITH CONSISTENT SNAPSHOT";
    g_autofree char *sql = g_strdup_printf(
        "SET NAMES utf8mb4; SET time_zone = '+00:00', net_write_timeout = 86400, lock_wait_timeout "
        "= %" G_GINT64_FORMAT ", innodb_lock_wait_timeout = %" G_GINT64_FORMAT "; %s",
        wait, wait, server->access == SQL_WRITING ? writing : reading);
    return sql_execute(&server->base, sql, error);
}

static Server *open_server(const SqlAddress *address, SqlAccess access, int64_t timeout,
                           GError **error)
{
    static GOnce once = G_ONCE_INIT;
    g_once(&once, watch_traffic, NULL);
    g_auto(Route) route = {0};
    if (!read_url(&route, address, error))
        return NULL;
    Server *server = g_new(Server, 1);
    *server = (Server){
        {&maria_driver, address->context}, mysql_init(NULL), *address, access, .socket = -1};
    if (log_in(server, &route, timeout, error) && set_up_session(server, error))
        return server;
    maria_disconnect(&server->base);
    return NULL;
}

SqlConnection *maria_connect(const SqlAddress *address, SqlAccess access, GError **error)
{
    return (SqlConnection *)open_server(address, access, address->config->server.connect_timeout,
                                        error);
}

void maria_interrupt(SqlConnection *connection)
{
    Server *server = (Server *)connection;
    if (!g_atomic_int_get(&server->committing))
        shutdown(server->socket, SHUT_RDWR);
}

void maria_disconnect(SqlConnection *connection)
{
    Server *server = (Server *)connection;
    /* A busy server notices a closed connection only when it next has something to send. */
    if (server->cut_off) {
        g_autoptr(SqlConnection) other =
            (SqlConnection *)open_server(&server->address, SQL_READING, KILL_TIMEOUT, NULL);
        g_autofree char *sql = g_strdup_printf("KILL %lu", mysql_thread_id(server->mysql));
        if (other)
            sql_execute(other, sql, NULL);
    }
    mysql_close(server->mysql);
    if (server->socket >= 0)
        close(server->socket);
    g_free(server);
}
