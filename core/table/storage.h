/* An open storage plugin, and the files that a folder or glob stands for. */
#pragma once

#include "table/endpoint.h"

typedef struct {
    WeirContext *context;
    const WeirStorageClass *class;
    void *self;
    void *config;
} Storage;

bool storage_open(Storage *storage, WeirContext *context, const Endpoint *endpoint, GError **error);
void storage_close(Storage *storage);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Storage, storage_close)

/* Arrays of WeirEntry, sorted by URL. Their strings last as long as the run. */

/* Every file whose URL starts with the prefix. */
GArray *storage_list(Storage *storage, const char *prefix, int depth, GError **error);
/* The data files in a folder and below it, or those that match a glob. There may be none. */
GArray *storage_expand(Storage *storage, const char *url, GError **error);

bool is_glob(const char *url);
/* `*` and `?` stay within a name, `**` crosses folders; [a-z] and {a,b} work as in a shell. */
GRegex *glob_compile(const char *glob, bool and_below, GError **error);
/* Whether a relative path is a dot file or a marker such as _SUCCESS, or lies in such a folder. */
bool path_is_hidden(const char *path);
/* Leaves out, with a warning, files whose names show them to be no part of the table. */
void entries_drop_strangers(WeirContext *context, GArray *entries, const Manifest *format);
/* A WeirFound for such an array. */
typedef struct {
    Run *run;
    GArray *entries;
} EntryList;
void entry_list_add(void *list, const WeirEntry *entry);
void entries_sort(GArray *entries);
