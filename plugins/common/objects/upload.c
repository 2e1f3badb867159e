/* Writing an object in parts. They gather in a private file rather than in memory, so that neither
 * large parts nor many open outputs cost any, and a part can be sent again. */
#include "store.h"

#include "http/spool.h"

#include <unistd.h>

enum {
    FIRST_PART_BYTES = 8 << 20,
    /* S3 takes 10,000 parts of at most 5 GiB; this way they hold more than its largest object. */
    PARTS_PER_DOUBLING = 1000,
    MOST_DOUBLINGS = 9,
    PARTS_AT_ONCE = 4,
};

typedef struct {
    ObjectUpload upload;
    HttpBody gathered;
    int64_t sent;
    ObjectPart round[PARTS_AT_ONCE];
    HttpBody tail;
    bool committed;
} Output;

static int64_t part_size(const Output *output)
{
    return (int64_t)FIRST_PART_BYTES
           << MIN(output->upload.parts->len / PARTS_PER_DOUBLING, MOST_DOUBLINGS);
}

static bool send_part(void *data, size_t index, WeirError **error)
{
    Output *output = data;
    return output->upload.store->service->send_part(&output->upload, &output->round[index], error);
}

/* Sends the first `size` of the gathered bytes, and forgets them all. */
static bool send_round(Output *output, int64_t size, WeirError **error)
{
    const ObjectStore *store = output->upload.store;
    int64_t each = store->service->granule ? size : part_size(output);
    size_t count = size ? (size + each - 1) / each : 1;
    for (size_t i = 0; i < count; i++) {
        int64_t offset = (int64_t)i * each;
        output->round[i] = (ObjectPart){
            output->upload.parts->len + i,
            output->sent + offset,
            {.size = MIN(each, size - offset), .file = output->gathered.file, .offset = offset}};
    }
    bool done = weir_parallel(store->context, count, send_part, output, error);
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(output->upload.parts, output->round[i].receipt);
    output->sent += size;
    output->gathered.size = 0;
    return done;
}

static bool write_bytes(void *self, const void *data, size_t size, WeirError **error)
{
    Output *output = self;
    for (const char *rest = data; size;) {
        int64_t full = part_size(output) * PARTS_AT_ONCE;
        size_t taken = MIN(size, (size_t)(full - output->gathered.size));
        if (!spool_append(output->upload.store->context, &output->gathered, rest, taken, error) ||
            (output->gathered.size == full && !send_round(output, full, error)))
            return false;
        rest += taken;
        size -= taken;
    }
    return true;
}

/* Thousands of outputs may wait for their commit, so their tails share one file. */
static bool set_tail_aside(Output *output, int64_t size, WeirError **error)
{
    ObjectStore *store = output->upload.store;
    g_autofree char *bytes = g_malloc(size);
    if (pread(output->gathered.file, bytes, size, output->gathered.size - size) != size)
        return weir_fail_errno(error, "cannot read a temporary file");
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&store->lock);
    if (!spool_append(store->context, &store->tails, bytes, size, error))
        return false;
    output->tail =
        (HttpBody){.size = size, .file = store->tails.file, .offset = store->tails.size - size};
    return true;
}

static bool prepare(void *self, WeirError **error)
{
    Output *output = self;
    int64_t granule = output->upload.store->service->granule;
    int64_t tail = granule ? output->gathered.size % granule : 0;
    int64_t size = output->gathered.size - tail;
    bool needs_part = size || (!granule && !output->upload.parts->len);
    bool done = (!tail || set_tail_aside(output, tail, error)) &&
                (!needs_part || send_round(output, size, error));
    spool_clear(&output->gathered);
    return done;
}

static bool commit(void *self, WeirError **error)
{
    Output *output = self;
    ObjectPart tail = {output->upload.parts->len, output->sent, output->tail};
    output->committed = output->upload.store->service->commit(&output->upload, &tail, error);
    return output->committed;
}

bool object_fail(const ObjectUpload *upload, const HttpResponse *response, WeirError **error)
{
    if (upload->only_new && (response->status == 409 || response->status == 412))
        return weir_fail(error, "%s%s already exists", upload->store->root, upload->key);
    return http_fail(response, error);
}

HttpResponse *object_publish(const ObjectUpload *upload, const HttpRequest *request,
                             WeirError **error)
{
    g_autoptr(HttpResponse) response = http_send(upload->store->http, request, error);
    if (!response || http_succeeded(response))
        return g_steal_pointer(&response);
    object_fail(upload, response, error);
    return NULL;
}

static void abort_upload(const ObjectUpload *upload)
{
    const ObjectStore *store = upload->store;
    g_autofree char *url = store->service->abort_url(upload);
    HttpRequest request = {"DELETE", url, {"Content-Length: 0"}, .flags = HTTP_CLEAN_UP};
    g_autoptr(HttpResponse) response = http_send(store->http, &request, NULL);
    /* Google confirms with 499. */
    if (!response ||
        !(http_succeeded(response) || response->status == 404 || response->status == 499))
        weir_warn(store->context,
                  "could not abort the upload of %s%s; no object was made, but the parts that were "
                  "sent may be stored until the bucket's lifecycle rules remove them",
                  store->root, upload->key);
}

static void close_output(void *self)
{
    Output *output = self;
    ObjectUpload *upload = &output->upload;
    if (upload->id && !output->committed && upload->store->service->abort_url)
        abort_upload(upload);
    spool_clear(&output->gathered);
    g_ptr_array_unref(upload->parts);
    g_free(upload->key);
    g_free(upload->id);
    g_free(output);
}

WeirOutput *object_open_output(void *self, const char *url, uint32_t flags, WeirError **error)
{
    static const WeirOutputClass class_ = {sizeof class_, write_bytes, prepare, commit,
                                           close_output};
    ObjectStore *store = self;
    const char *key = object_key(store, url, error);
    if (!key)
        return NULL;
    if (!*key || g_str_has_suffix(key, "/")) {
        weir_fail(error, "%s is a folder; add the name of the object to write", url);
        return NULL;
    }
    Output *output = g_new0(Output, 1);
    output->gathered = SPOOL_EMPTY;
    output->upload = (ObjectUpload){store, g_strdup(key), flags & WEIR_OUTPUT_NEW,
                                    .parts = g_ptr_array_new_with_free_func(g_free)};
    if (store->service->begin(&output->upload, error))
        return weir_output_new(&class_, output);
    close_output(output);
    return NULL;
}
