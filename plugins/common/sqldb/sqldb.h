/* A source and a sink for any database that has a SqlDriver (driver.h). */
#pragma once

#include "sqldb/driver.h"

/* Defines `source_class` and `sink_class`, for a WeirPlugin to point at. */
#define SQL_DEFINE_CLASSES(driver, source_options, sink_options)                                   \
    static void *open_source(const WeirSourceRequest *request, GError **error)                     \
    {                                                                                              \
        return sql_source_open(&(driver), request, error);                                         \
    }                                                                                              \
    static bool list_tables(const WeirSourceRequest *request,                                      \
                            void (*found)(void *data, const char *name), void *data,               \
                            GError **error)                                                        \
    {                                                                                              \
        return sql_source_list(&(driver), request, found, data, error);                            \
    }                                                                                              \
    static void *open_sink(const WeirSinkRequest *request, GError **error)                         \
    {                                                                                              \
        return sql_sink_open(&(driver), request, error);                                           \
    }                                                                                              \
    static const WeirSourceClass source_class = {                                                  \
        .size = sizeof(WeirSourceClass),                                                           \
        .options = (source_options),                                                               \
        .config_size = sizeof(SqlSourceConfig),                                                    \
        .open = open_source,                                                                       \
        .schema = sql_source_schema,                                                               \
        .hint = sql_source_hint,                                                                   \
        .next_split = sql_source_next_split,                                                       \
        .read = sql_source_read,                                                                   \
        .free_split = sql_source_free_split,                                                       \
        .interrupt = sql_source_interrupt,                                                         \
        .close = sql_source_close,                                                                 \
        .list_tables = list_tables,                                                                \
    };                                                                                             \
    static const WeirSinkClass sink_class = {                                                      \
        .size = sizeof(WeirSinkClass),                                                             \
        .options = (sink_options),                                                                 \
        .config_size = sizeof(SqlSinkConfig),                                                      \
        .open = open_sink,                                                                         \
        .can_roll_back = sql_sink_can_roll_back,                                                   \
        .target = sql_sink_target,                                                                 \
        .load_checkpoint = sql_sink_load_checkpoint,                                               \
        .plan = sql_sink_plan,                                                                     \
        .begin = sql_sink_begin,                                                                   \
        .group_bytes = sql_sink_group_bytes,                                                       \
        .encode = sql_sink_encode,                                                                 \
        .write = sql_sink_write,                                                                   \
        .prepare = sql_sink_prepare,                                                               \
        .store_checkpoint = sql_sink_store_checkpoint,                                             \
        .commit = sql_sink_commit,                                                                 \
        .interrupt = sql_sink_interrupt,                                                           \
        .close = sql_sink_close,                                                                   \
    }

void *sql_source_open(const SqlDriver *driver, const WeirSourceRequest *request, GError **error);
bool sql_source_list(const SqlDriver *driver, const WeirSourceRequest *request,
                     void (*found)(void *data, const char *name), void *data, GError **error);
const WeirSchema *sql_source_schema(void *self);
void sql_source_hint(void *self, const WeirHints *hints);
WeirStep sql_source_next_split(void *self, void **split, GError **error);
WeirStep sql_source_read(void *self, void *split, WeirBatch **batch, GError **error);
void sql_source_free_split(void *self, void *split);
void sql_source_interrupt(void *self);
void sql_source_close(void *self);

void *sql_sink_open(const SqlDriver *driver, const WeirSinkRequest *request, GError **error);
bool sql_sink_can_roll_back(void *self);
const WeirField *sql_sink_target(void *self, const char *column);
bool sql_sink_load_checkpoint(void *self, const char *key, WeirBuffer *value, GError **error);
bool sql_sink_plan(void *self, const WeirSchema *schema, WeirBuffer *text, GError **error);
bool sql_sink_begin(void *self, const WeirSchema *schema, GError **error);
size_t sql_sink_group_bytes(void *self);
bool sql_sink_encode(void *self, WeirPiece *piece, GError **error);
bool sql_sink_write(void *self, const WeirPiece *piece, GError **error);
bool sql_sink_prepare(void *self, GError **error);
bool sql_sink_store_checkpoint(void *self, const char *key, WeirText before, WeirText after,
                               GError **error);
bool sql_sink_commit(void *self, GError **error);
void sql_sink_interrupt(void *self);
void sql_sink_close(void *self);
