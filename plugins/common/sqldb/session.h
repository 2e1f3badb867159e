/* The connection and transaction that a run's sinks in one database share. */
#pragma once

#include "sqldb/connection.h"

typedef struct SqlSession SqlSession;

/* One sink's part in a session. */
typedef struct {
    SqlSession *session;
    SqlConnection *connection; /* to be used between sql_session_lock() and its end */
    SqlAddress address;
    bool disable_fk_checks;
    bool writing; /* has work in the open transaction */
} SqlMember;

bool sql_session_join(SqlMember *member, const SqlDriver *driver, bool per_batch, GError **error);
/* Rolls back, if the member has work that is not committed. */
void sql_session_leave(SqlMember *member);

/* Unique among the session's members. */
unsigned sql_session_number(SqlMember *member);

/* The rest need the lock. */
GMutexLocker *sql_session_lock(SqlMember *member);
/* Starts the transaction unless it is open, and readies it for this member. */
bool sql_session_write(SqlMember *member, GError **error);
/* The commit happens once every member with work in the transaction has asked for it. */
bool sql_session_commit(SqlMember *member, GError **error);
/* Runs DDL without ending the transaction. Where the database cannot roll it back, `undo` (which
 * may be NULL) is run if no commit follows. */
bool sql_session_define(SqlMember *member, const char *sql, const char *undo, GError **error);
