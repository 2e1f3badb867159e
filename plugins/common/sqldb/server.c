/* Apart from the other options, so that a database in a file links no tunnel. */
#include "sqldb/config.h"

#include <arpa/inet.h>

#define SYSTEM_CERTIFICATES "/etc/ssl/certs/ca-certificates.crt"

static const WeirOption server_options[] = {
    {.name = "database",
     .type = WEIR_OPTION_TEXT,
     .offset = offsetof(SqlServerConfig, database),
     .help = "Database to connect to, in place of the URL's"},
    {.name = "password",
     .type = WEIR_OPTION_TEXT,
     .flags = WEIR_OPTION_SECRET,
     .offset = offsetof(SqlServerConfig, password),
     .help = "Password, in place of the URL's or the client library's own"},
    {.name = "tls",
     .type = WEIR_OPTION_CHOICE,
     .offset = offsetof(SqlServerConfig, tls),
     .choices = "auto|disable|require|verify-ca|verify-full",
     .fallback = "auto",
     .help = "Encryption; auto is verify-full unless the server is on this host"},
    {.name = "ca_cert",
     .type = WEIR_OPTION_PATH,
     .offset = offsetof(SqlServerConfig, ca_cert),
     .help = "Certificates to trust, in place of the system's"},
    {.name = "connect_timeout",
     .type = WEIR_OPTION_DURATION,
     .offset = offsetof(SqlServerConfig, connect_timeout),
     .fallback = "15s",
     .help = "How long to wait for the server to answer; 0 is for ever"},
    {.type = WEIR_OPTION_GROUP,
     .offset = offsetof(SqlServerConfig, tunnel),
     .group = tunnel_options},
    {0},
};

const WeirOption sql_server_source_options[] = {
    {.type = WEIR_OPTION_GROUP, .group = sql_source_options},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(SqlConfig, server), .group = server_options},
    {0},
};

const WeirOption sql_server_sink_options[] = {
    {.type = WEIR_OPTION_GROUP, .group = sql_sink_options},
    {.type = WEIR_OPTION_GROUP, .offset = offsetof(SqlConfig, server), .group = server_options},
    {0},
};

bool sql_host_is_local(const char *host)
{
    if (!host || !*host || *host == '/' || *host == '@' || !g_ascii_strcasecmp(host, "localhost"))
        return true;
    struct in_addr four;
    struct in6_addr six;
    if (inet_pton(AF_INET, host, &four) == 1)
        return ntohl(four.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET;
    return inet_pton(AF_INET6, host, &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six);
}

SqlTls sql_tls_mode(const SqlServerConfig *server, const char *host)
{
    if (server->tls != SQL_TLS_DEFAULT)
        return (SqlTls)server->tls;
    return server->ca_cert || !sql_host_is_local(host) ? SQL_TLS_VERIFY_FULL : SQL_TLS_DEFAULT;
}

const char *sql_system_certificates(void)
{
    const char *chosen = g_getenv("SSL_CERT_FILE");
    return chosen ? chosen : SYSTEM_CERTIFICATES;
}

int64_t sql_seconds(int64_t microseconds)
{
    return (microseconds + G_USEC_PER_SEC - 1) / G_USEC_PER_SEC;
}
