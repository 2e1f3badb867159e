/* The options of every SQL database, and how they lead to a server. */
#pragma once

#include "tunnel/tunnel.h"
#include <glib.h>
#include <weir/autoptr.h>

typedef enum {
    SQL_TLS_DEFAULT, /* the URL's own say, or else verified unless the server is on this host */
    SQL_TLS_DISABLE,
    SQL_TLS_REQUIRE,
    SQL_TLS_VERIFY_CA,
    SQL_TLS_VERIFY_FULL,
} SqlTls;

typedef struct {
    const char *database;
    const char *password;
    int tls; /* a SqlTls */
    const char *ca_cert;
    int64_t connect_timeout;
    TunnelConfig tunnel;
} SqlServerConfig;

/* Starts both of the structs below. */
typedef struct {
    const char *table;
    int64_t lock_timeout;
    int64_t batch_size;
    SqlServerConfig server; /* all zeros for a database in a file */
} SqlConfig;

typedef struct {
    SqlConfig common;
    const char *query;
} SqlSourceConfig;

typedef enum { SQL_APPEND, SQL_UPDATE, SQL_UPSERT, SQL_DELETE, SQL_REPLACE } SqlMode;
typedef enum { SQL_NEW_ERROR, SQL_NEW_ADD, SQL_NEW_IGNORE } SqlNewColumns;
typedef enum { SQL_SINGLE, SQL_PER_BATCH } SqlTransaction;

typedef struct {
    SqlConfig common;
    int mode; /* a SqlMode */
    const char *const *key;
    bool create;
    const char *const *map;
    int new_columns; /* a SqlNewColumns */
    int transaction; /* a SqlTransaction */
    bool disable_fk_checks;
    const char *const *before;
    const char *const *after;
    const char *replace_where;
    const char *max_shrink;
    bool allow_empty;
} SqlSinkConfig;

/* For databases in a file. */
extern const WeirOption sql_source_options[];
extern const WeirOption sql_sink_options[];
/* The same, and those that reach a server. */
extern const WeirOption sql_server_source_options[];
extern const WeirOption sql_server_sink_options[];

/* A driver may keep a copy for as long as its connection or reader lives. */
typedef struct {
    WeirContext *context;
    const SqlConfig *config;
    const char *url;
    const char *path; /* in place of the URL, for a file that the core found */
} SqlAddress;

/* Whether the host is this machine: a socket's folder, a loopback address, localhost or none. */
bool sql_host_is_local(const char *host);
/* The mode that `tls` and `ca_cert` ask for on this host. SQL_TLS_DEFAULT: with or without. */
SqlTls sql_tls_mode(const SqlServerConfig *server, const char *host);
/* The file of certificates that the system trusts. */
const char *sql_system_certificates(void);
#define SQL_MALFORMED_URL "the URL is malformed; write special characters in it as %%XX"
/* What to add to a message about TLS. */
#define SQL_TLS_ADVICE "; --ca-cert names a certificate to trust, and --tls another mode"
/* A duration in whole seconds, rounded up. */
int64_t sql_seconds(int64_t microseconds);
