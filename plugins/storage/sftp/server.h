/* One SFTP session, which the threads of a source or a sink take turns at. */
#ifndef WEIR_SFTP_SERVER_H
#define WEIR_SFTP_SERVER_H

#include "tunnel/session.h"

#include <libssh/sftp.h>
#include <weir/storage.h>

/* Every server takes reads and writes of this size. Many are in flight at once, or else the
 * round trip would set the speed. */
enum {
    PIECE_BYTES = 32 << 10,
    PIECES_IN_FLIGHT = 64,
    FLIGHT_BYTES = PIECE_BYTES * PIECES_IN_FLIGHT
};

typedef struct {
    WeirContext *context;
    ssh_session ssh;
    sftp_session sftp;
    GMutex lock;
    size_t root_length; /* of "sftp://user@host:port" */
    bool broken;        /* replies are outstanding that nobody will read, so it is of no more use */
} Server;

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(sftp_attributes, sftp_attributes_free, NULL)

/* sftp.c */

/* The path on the server. "/~/" starts at the user's home. */
const char *server_path(const Server *server, const char *url);
/* Fails with what libssh says of its last call. */
bool server_fail(Server *server, const char *action, const char *path, WeirError **error);
/* SFTP has only a time in seconds and a size to tell versions apart. For the caller to free. */
char *server_version(sftp_attributes attributes);

/* requests.c */

/* Waits until the server has sent something. */
bool server_await(Server *server, WeirError **error);
/* At most FLIGHT_BYTES. */
bool server_write(Server *server, sftp_file file, int64_t offset, WeirText data, WeirError **error);
/* Without `replace`, fails if `to` exists; with it, needs server_can_replace(). */
bool server_rename(Server *server, const char *from, const char *to, bool replace,
                   WeirError **error);
bool server_can_replace(const Server *server);

/* The storage callbacks. */

WeirInput *server_open_input(void *self, const WeirEntry *entry, WeirError **error);
WeirOutput *server_open_output(void *self, const char *url, uint32_t flags, WeirError **error);
bool server_list(void *self, const char *prefix, int depth, WeirFound found, void *data,
                 WeirError **error);

#endif
