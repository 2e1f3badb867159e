/* What S3, Google Cloud Storage and Azure Blob Storage have in common. A plugin starts its instance
 * with an ObjectStore, supplies its service's requests, and gets the storage callbacks. */
#ifndef WEIR_COMMON_OBJECTS_STORE_H
#define WEIR_COMMON_OBJECTS_STORE_H

#include "http/download.h"

typedef struct ObjectStore ObjectStore;

typedef struct {
    const char *prefix;
    const char *delimiter; /* "/" to stay in one folder, or NULL */
    const char *token;     /* of this page; NULL for the first */
    char *next_token;      /* for the service to set if there is a further page */
    ObjectStore *store;
    WeirFound found;
    void *data;
} ObjectListing;

typedef struct {
    ObjectStore *store;
    char *key;
    bool only_new;    /* the commit must fail if the object exists */
    char *id;         /* for `begin` to set */
    GPtrArray *parts; /* for each part, what `send_part` set as its receipt */
} ObjectUpload;

typedef struct {
    guint index;
    int64_t position; /* in the object */
    HttpBody body;
    char *receipt;
} ObjectPart;

/* URLs are as the client's `prepare` hook takes them. */
typedef struct {
    /* Where an object is downloaded from, or else deleted. */
    GString *(*object_url)(const ObjectStore *store, const char *key, bool download);
    DownloadStyle download;
    bool (*list_page)(ObjectListing *listing, WeirError **error);

    bool (*begin)(ObjectUpload *upload, WeirError **error);
    bool (*send_part)(const ObjectUpload *upload, ObjectPart *part, WeirError **error);
    /* `tail` is empty unless there is a granule. */
    bool (*commit)(const ObjectUpload *upload, const ObjectPart *tail, WeirError **error);
    /* The request that discards what was sent. Without it, the service does so in its own time. */
    char *(*abort_url)(const ObjectUpload *upload);
    /* If not 0: parts go in order and in multiples of this, and the rest goes with the commit.
     * Otherwise they go several at once, and there is at least one. */
    int64_t granule;
} ObjectService;

struct ObjectStore {
    const ObjectService *service;
    WeirContext *context;
    HttpClient *http; /* for the plugin to set, and to free */
    char *root;       /* "s3://bucket/" */
    char *bucket;
    GMutex lock;
    HttpBody tails; /* of the uploads that wait for their commit */
};

/* After a failure too, the store is to be cleared. */
bool object_store_init(ObjectStore *store, const ObjectService *service, WeirContext *context,
                       const char *url, WeirError **error);
void object_store_clear(ObjectStore *store);
/* The key in a URL of this store. */
const char *object_key(const ObjectStore *store, const char *url, WeirError **error);
/* "/key", with its slashes kept. */
GString *object_path(const char *key);

/* For `list_page`. Only the key is needed; `modified` is in ISO 8601 or in HTTP's form. */
bool object_listed(const ObjectListing *listing, const char *key, const char *size,
                   const char *modified, const char *version, WeirError **error);
/* For `commit`: sends the request, and fails unless the object was made. */
HttpResponse *object_publish(const ObjectUpload *upload, const HttpRequest *request,
                             WeirError **error);
/* As http_fail(), for a request that was to publish the object. */
bool object_fail(const ObjectUpload *upload, const HttpResponse *response, WeirError **error);

WeirInput *object_open_input(void *self, const WeirEntry *entry, WeirError **error);
bool object_list(void *self, const char *prefix, int depth, WeirFound found, void *data,
                 WeirError **error);
WeirOutput *object_open_output(void *self, const char *url, uint32_t flags, WeirError **error);
bool object_remove(void *self, const char *url, WeirError **error);

/* For the initialiser of a WeirStorageClass. */
#define OBJECT_STORE_CALLBACKS                                                                     \
    .open_input = object_open_input, .list = object_list, .open_output = object_open_output,       \
    .remove = object_remove

#endif
