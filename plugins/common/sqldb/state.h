/* Checkpoints, kept in the database beside the rows that they account for. */
#pragma once

#include "sqldb/session.h"

/* As in WeirSinkClass. Both need the session's lock. */
bool sql_state_load(SqlMember *member, const char *key, WeirBuffer *value, GError **error);
bool sql_state_store(SqlMember *member, const char *key, WeirText before, WeirText after,
                     GError **error);
