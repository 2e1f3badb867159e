/* Two things that libssh 0.10 has no call for: writes that do not wait for each
 * other, and a rename that is told whether it may replace its target. They are sent on its channel
 * while it has no request of its own there. */
#include "server.h"

#include <sys/socket.h>
#include <weir/autoptr.h>

#define REPLACING_RENAME "posix-rename@openssh.com"

enum {
    CANCEL_CHECK_MILLISECONDS = 100,
    SILENT_SECONDS = 60,
    STOPPING_SECONDS = 2,
    MOST_STATUS_BYTES = 4096
};

typedef struct __attribute__((packed)) {
    uint32_t size; /* of what follows it */
    uint8_t type;
    uint32_t id, code, message_size;
    char message[MOST_STATUS_BYTES];
} Status;

bool server_await(Server *server, WeirError **error)
{
    int64_t deadline = g_get_monotonic_time() + SILENT_SECONDS * G_TIME_SPAN_SECOND;
    while (!server->broken) {
        int ready = ssh_channel_poll_timeout(server->sftp->channel, CANCEL_CHECK_MILLISECONDS, 0);
        if (ready > 0)
            return true;
        if (!weir_keep_going(server->context, NULL))
            deadline =
                MIN(deadline, g_get_monotonic_time() + STOPPING_SECONDS * G_TIME_SPAN_SECOND);
        server->broken = ready < 0 || g_get_monotonic_time() > deadline;
    }
    /* This makes libssh's own calls fail too, which would otherwise wait for ever. */
    shutdown(ssh_get_fd(server->ssh), SHUT_RDWR);
    return weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the connection was lost, or timed out");
}

static void put_number(WeirBuffer *packets, uint32_t number)
{
    weir_buffer_append(packets, &(uint32_t){GUINT32_TO_BE(number)}, sizeof number);
}

static void put_text(WeirBuffer *packets, const char *data, size_t size)
{
    put_number(packets, size);
    weir_buffer_append(packets, data, size);
}

static void put_request(WeirBuffer *packets, uint8_t type, WeirBuffer *fields)
{
    put_number(packets, sizeof type + sizeof(uint32_t) + fields->size);
    weir_buffer_append(packets, &type, sizeof type);
    put_number(packets, 0); /* an ID, which no reply needs to be matched by */
    weir_buffer_append(packets, fields->data, fields->size);
    fields->size = 0;
}

static bool receive(Server *server, void *data, size_t size, WeirError **error)
{
    for (size_t done = 0; done < size;) {
        if (!server_await(server, error))
            return false;
        int count = ssh_channel_read(server->sftp->channel, (char *)data + done, size - done, 0);
        server->broken = count < 0;
        done += MAX(count, 0);
    }
    return true;
}

/* Sends the requests and takes a status for each, keeping the first refusal. */
static bool exchange(Server *server, const WeirBuffer *packets, size_t count, WeirError **error)
{
    if (!server->broken)
        server->broken = ssh_channel_write(server->sftp->channel, packets->data, packets->size) !=
                         (int)packets->size;
    g_autofree char *refusal = NULL;
    for (size_t i = 0; i < count; i++) {
        Status status = {0};
        if (!receive(server, &status, sizeof(uint32_t), error))
            return false;
        size_t size = GUINT32_FROM_BE(status.size);
        server->broken = size >= sizeof status - sizeof(uint32_t) ||
                         size < offsetof(Status, message_size) - sizeof(uint32_t);
        if (!receive(server, (char *)&status + sizeof(uint32_t), MAX(size, 1), error))
            return false;
        if (!refusal && (status.type != SSH_FXP_STATUS || status.code != SSH_FX_OK))
            refusal = g_strescape(status.message, NULL);
    }
    return !refusal || weir_fail(error, "the server refused: %s", refusal);
}

bool server_write(Server *server, sftp_file file, int64_t offset, WeirText data, WeirError **error)
{
    g_auto(WeirBuffer) packets = {0};
    g_auto(WeirBuffer) fields = {0};
    size_t count = 0;
    for (size_t done = 0; done < data.size; done += PIECE_BYTES, count++) {
        put_text(&fields, ssh_string_data(file->handle), ssh_string_len(file->handle));
        weir_buffer_append(&fields, &(uint64_t){GUINT64_TO_BE(offset + done)}, sizeof(uint64_t));
        put_text(&fields, data.data + done, MIN(data.size - done, PIECE_BYTES));
        put_request(&packets, SSH_FXP_WRITE, &fields);
    }
    return !count || exchange(server, &packets, count, error);
}

bool server_can_replace(const Server *server)
{
    return sftp_extension_supported(server->sftp, REPLACING_RENAME, "1");
}

bool server_rename(Server *server, const char *from, const char *to, bool replace,
                   WeirError **error)
{
    g_auto(WeirBuffer) packet = {0};
    g_auto(WeirBuffer) fields = {0};
    if (replace)
        put_text(&fields, REPLACING_RENAME, strlen(REPLACING_RENAME));
    put_text(&fields, from, strlen(from));
    put_text(&fields, to, strlen(to));
    put_request(&packet, replace ? SSH_FXP_EXTENDED : SSH_FXP_RENAME, &fields);
    if (exchange(server, &packet, 1, error))
        return true;
    g_prefix_error(error, "cannot rename %s to %s: ", from, to);
    return false;
}
