#include "relay.h"

#include "dial.h"
#include "session.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    PIECE_BYTES = 128 << 10,
    /* A server drops a connection that stays silent, so an older spare is not trusted. */
    SPARE_MICROSECONDS = 2 * G_USEC_PER_SEC,
};

/* One side of a connection: a socket, or else a channel. */
typedef struct {
    int socket;
    ssh_channel channel;
    WeirBuffer unsent; /* bytes on their way to this side */
    size_t sent;
    bool ended; /* it will say no more */
    bool shut;  /* it will be told no more */
} End;

typedef struct {
    End near, far;
} Link;

struct Relay {
    Relay *before;
    ssh_session session;
    ssh_event event;
    struct ssh_counter_struct traffic;
    char *proxy, *host;
    int far_port, port;
    int listener, stop;
    GThread *pump;
    GPtrArray *links;
    /* Opened to prove the way, and kept for the first caller: servers count connections that leave
     * without a word against the host they come from. */
    Link *spare;
    int64_t spare_expires;
};

static void clear_end(End *end)
{
    if (end->channel)
        ssh_channel_free(end->channel);
    if (end->socket >= 0)
        close(end->socket);
    weir_buffer_clear(&end->unsent);
}

static void free_link(void *data)
{
    Link *link = data;
    clear_end(&link->near);
    clear_end(&link->far);
    g_free(link);
}

static Link *open_link(WeirContext *context, const Relay *relay, WeirError **error)
{
    Link *link = g_new0(Link, 1);
    link->near.socket = link->far.socket = -1;
    if (relay->session) {
        link->far.channel = ssh_channel_new(relay->session);
        if (link->far.channel &&
            ssh_channel_open_forward(link->far.channel, relay->host, relay->far_port, TUNNEL_HOST,
                                     0) == SSH_OK)
            return link;
        g_autofree char *server = session_host(relay->session);
        weir_fail_as(error, WEIR_ERROR_TRANSIENT, "the SSH server %s cannot reach %s:%d: %s",
                     server, relay->host, relay->far_port, ssh_get_error(relay->session));
    } else {
        link->far.socket = dial(context, relay->proxy, relay->host, relay->far_port, error);
        if (link->far.socket >= 0)
            return link;
    }
    free_link(link);
    return NULL;
}

/* A channel is drained whole: libssh widens its window at every read, however much it holds. */
static bool receive(End *from, WeirBuffer *into)
{
    ptrdiff_t count;
    if (from->channel) {
        count = ssh_channel_poll(from->channel, 0);
        if (count > 0)
            count = ssh_channel_read(from->channel, weir_buffer_reserve(into, count), count, 0);
        from->ended = count < 0 || (!count && ssh_channel_is_closed(from->channel));
    } else {
        count = recv(from->socket, weir_buffer_reserve(into, PIECE_BYTES), PIECE_BYTES, 0);
        from->ended = !count || (count < 0 && errno != EAGAIN && errno != EINTR);
    }
    into->size += MAX(count, 0);
    return count > 0 || from->ended;
}

static bool transmit(End *to)
{
    const char *data = to->unsent.data + to->sent;
    size_t size = to->unsent.size - to->sent;
    ptrdiff_t count;
    if (to->channel) {
        size = MIN(size, ssh_channel_window_size(to->channel));
        count = size ? ssh_channel_write(to->channel, data, size) : 0;
        to->shut = count < 0 || ssh_channel_is_closed(to->channel);
    } else {
        count = send(to->socket, data, size, MSG_NOSIGNAL);
        to->shut = count < 0 && errno != EAGAIN && errno != EINTR;
    }
    to->sent += MAX(count, 0);
    if (to->shut || to->sent == to->unsent.size)
        to->sent = to->unsent.size = 0;
    return count > 0 || to->shut;
}

static bool wants_more(const End *from, const End *to)
{
    return !from->ended && !to->shut && !to->unsent.size;
}

/* Moves what it can in one direction without waiting. Returns whether anything happened. */
static bool carry(End *from, End *to)
{
    bool moved = wants_more(from, to) && receive(from, &to->unsent);
    if (to->unsent.size)
        moved |= transmit(to);
    if (from->ended && !to->unsent.size && !to->shut) {
        if (to->channel)
            ssh_channel_send_eof(to->channel);
        else
            shutdown(to->socket, SHUT_WR);
        to->shut = true;
    }
    return moved;
}

/* Anyone on this machine can connect to the port, and the tunnel is not theirs to use. */
static bool is_own_socket(const struct sockaddr_in *peer)
{
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, NULL);
    for (const char *name; descriptors && (name = g_dir_read_name(descriptors));) {
        struct sockaddr_in own = {0};
        socklen_t size = sizeof own;
        if (getsockname((int)strtol(name, NULL, 10), (struct sockaddr *)&own, &size) == 0 &&
            own.sin_family == AF_INET && own.sin_port == peer->sin_port &&
            own.sin_addr.s_addr == peer->sin_addr.s_addr)
            return true;
    }
    return false;
}

static void admit(Relay *relay)
{
    struct sockaddr_in peer = {0};
    socklen_t size = sizeof peer;
    int caller =
        accept4(relay->listener, (struct sockaddr *)&peer, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (caller < 0)
        return;
    if (g_get_monotonic_time() > relay->spare_expires)
        g_clear_pointer(&relay->spare, free_link);
    Link *link = NULL;
    if (is_own_socket(&peer))
        link = relay->spare ? g_steal_pointer(&relay->spare) : open_link(NULL, relay, NULL);
    if (!link) {
        close(caller);
        return;
    }
    setsockopt(caller, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    link->near.socket = caller;
    g_ptr_array_add(relay->links, link);
}

static void watch(GArray *watched, int descriptor, bool reading, bool writing)
{
    short events = (short)((reading ? POLLIN : 0) | (writing ? POLLOUT : 0));
    struct pollfd entry = {events ? descriptor : -1, events, 0};
    g_array_append_val(watched, entry);
}

/* Gives every link a turn, and lists what they wait for. Returns whether to go round at once. */
static bool serve_links(Relay *relay, GArray *watched)
{
    uint64_t packets = relay->traffic.in_packets;
    bool moved = false, lost = false;
    if (relay->session) {
        lost = !ssh_is_connected(relay->session);
        if (!lost)
            ssh_event_dopoll(relay->event, 0);
        watch(watched, ssh_get_fd(relay->session), !lost,
              !lost && ssh_get_poll_flags(relay->session) & SSH_WRITE_PENDING);
    }
    for (guint i = relay->links->len; i-- > 0;) {
        Link *link = relay->links->pdata[i];
        End *near = &link->near, *far = &link->far;
        moved |= carry(near, far);
        moved |= carry(far, near);
        if (lost || (near->shut && far->shut)) {
            g_ptr_array_remove_index_fast(relay->links, i);
            continue;
        }
        watch(watched, near->socket, wants_more(near, far), near->unsent.size);
        watch(watched, far->socket, wants_more(far, near), far->unsent.size);
    }
    /* One link's turn may have taken in a packet for another that had had its own. */
    return moved || packets != relay->traffic.in_packets ||
           (relay->session && !lost && !ssh_is_connected(relay->session));
}

static void *pump(void *data)
{
    Relay *relay = data;
    g_autoptr(GArray) watched = g_array_new(false, false, sizeof(struct pollfd));
    for (;;) {
        g_array_set_size(watched, 0);
        watch(watched, relay->stop, true, false);
        watch(watched, relay->listener, true, false);
        bool busy = serve_links(relay, watched);
        struct pollfd *entries = &g_array_index(watched, struct pollfd, 0);
        poll(entries, watched->len, busy ? 0 : -1);
        if (entries[0].revents) {
            /* A client's last words, such as its goodbye, are still to be passed on. */
            serve_links(relay, watched);
            return NULL;
        }
        if (entries[1].revents)
            admit(relay);
    }
}

static bool start_listening(Relay *relay, WeirError **error)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    relay->stop = eventfd(0, EFD_CLOEXEC);
    relay->listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (relay->stop < 0 || relay->listener < 0 ||
        bind(relay->listener, (struct sockaddr *)&address, size) < 0 ||
        listen(relay->listener, SOMAXCONN) < 0 ||
        getsockname(relay->listener, (struct sockaddr *)&address, &size) < 0)
        return weir_fail_errno(error, "cannot open a local port for the tunnel");
    relay->port = ntohs(address.sin_port);
    return true;
}

Relay *relay_new(WeirContext *context, Relay *before, ssh_session session, const char *proxy,
                 const char *host, int port, WeirError **error)
{
    g_autoptr(Relay) relay = g_new(Relay, 1);
    *relay = (Relay){.before = before,
                     .session = session,
                     .proxy = g_strdup(proxy),
                     .host = g_strdup(host),
                     .far_port = port,
                     .listener = -1,
                     .stop = -1,
                     .links = g_ptr_array_new_with_free_func(free_link)};
    relay->spare = open_link(context, relay, error);
    if (!relay->spare || !start_listening(relay, error))
        return NULL;
    relay->spare_expires = g_get_monotonic_time() + SPARE_MICROSECONDS;
    if (session) {
        ssh_set_counters(session, NULL, &relay->traffic);
        relay->event = ssh_event_new();
        ssh_event_add_session(relay->event, session);
    }
    weir_log(context, "local port %d leads to %s:%d", relay->port, host, port);
    relay->pump = g_thread_new("weir-tunnel", pump, relay);
    return g_steal_pointer(&relay);
}

int relay_port(const Relay *relay)
{
    return relay->port;
}

void relay_free(Relay *relay)
{
    if (relay->pump) {
        eventfd_write(relay->stop, 1);
        g_thread_join(relay->pump);
    }
    g_clear_pointer(&relay->spare, free_link);
    g_ptr_array_unref(relay->links);
    if (relay->event) {
        ssh_event_remove_session(relay->event, relay->session);
        ssh_event_free(relay->event);
    }
    if (relay->session) {
        ssh_disconnect(relay->session);
        ssh_free(relay->session);
    }
    if (relay->listener >= 0)
        close(relay->listener);
    if (relay->stop >= 0)
        close(relay->stop);
    g_clear_pointer(&relay->before, relay_free);
    g_free(relay->proxy);
    g_free(relay->host);
    g_free(relay);
}
