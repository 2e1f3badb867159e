#include "spool.h"

#include <errno.h>
#include <unistd.h>

bool spool_append(WeirContext *context, HttpBody *spool, const void *data, size_t size,
                  WeirError **error)
{
    if (spool->file < 0)
        spool->file = weir_temporary_file(context, error);
    if (spool->file < 0)
        return false;
    for (size_t done = 0; done < size;) {
        ptrdiff_t count = pwrite(spool->file, (const char *)data + done, size - done, spool->size);
        if (count < 0 && errno != EINTR)
            return weir_fail_errno(error, "cannot write a temporary file (see TMPDIR)");
        done += MAX(count, 0);
        spool->size += MAX(count, 0);
    }
    return true;
}

void spool_clear(HttpBody *spool)
{
    if (spool->file >= 0)
        close(spool->file);
    *spool = SPOOL_EMPTY;
}
