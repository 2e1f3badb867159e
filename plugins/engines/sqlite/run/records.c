#include "run/records.h"

#include <errno.h>
#include <unistd.h>

enum { WRITE_SIZE = 128 << 10 };

void record_file_init(RecordFile *file, Session *session)
{
    *file = (RecordFile){.session = session, .descriptor = -1};
    g_mutex_init(&file->lock);
}

void record_file_clear(RecordFile *file)
{
    if (file->descriptor >= 0)
        close(file->descriptor);
    g_mutex_clear(&file->lock);
}

int64_t record_file_claim(RecordFile *file, size_t size, GError **error)
{
    WeirContext *context = file->session->context;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&file->lock);
    if (file->descriptor < 0) {
        weir_log(context, "spilling to a temporary file, to stay within --memory-limit");
        file->descriptor = weir_temporary_file(context, error);
    }
    file->size += (int64_t)size;
    return file->descriptor < 0 ? -1 : file->size - (int64_t)size;
}

bool record_writer_flush(RecordWriter *writer, GError **error)
{
    WeirBuffer *pending = &writer->pending;
    for (size_t left = pending->size; left;) {
        ssize_t written = pwrite(writer->file->descriptor, pending->data + pending->size - left,
                                 left, writer->position - (int64_t)left);
        if (written < 0 && errno != EINTR)
            return weir_fail_errno(
                error, "cannot spill to a temporary file (set TMPDIR, or raise --memory-limit)");
        left -= (size_t)MAX(written, 0);
    }
    pending->size = 0;
    return session_keep_going(writer->file->session, error);
}

bool record_write(RecordWriter *writer, const Record *record, GError **error)
{
    weir_buffer_append(&writer->pending, record, record_size(record));
    writer->position += (int64_t)record_size(record);
    return writer->pending.size < WRITE_SIZE || record_writer_flush(writer, error);
}

void record_writer_clear(RecordWriter *writer)
{
    weir_buffer_clear(&writer->pending);
}

void record_reader_seek(RecordReader *reader, int64_t start, int64_t end)
{
    reader->position = start;
    reader->end = end;
    reader->buffer.size = reader->used = 0;
}

/* Makes the buffer hold `size` bytes from the next record on. */
static bool hold(RecordReader *reader, size_t size, GError **error)
{
    WeirBuffer *buffer = &reader->buffer;
    if (buffer->size - reader->used >= size)
        return true;
    size_t wanted = MIN(MAX(size, reader->read_size), (size_t)(reader->end - reader->position));
    buffer->size = reader->used = 0;
    weir_buffer_reserve(buffer, wanted);
    while (buffer->size < wanted) {
        ssize_t count = pread(reader->file->descriptor, buffer->data + buffer->size,
                              wanted - buffer->size, reader->position + (int64_t)buffer->size);
        if (count == 0 || (count < 0 && errno != EINTR))
            return weir_fail_errno(error, "cannot read a temporary file back");
        buffer->size += (size_t)MAX(count, 0);
    }
    return true;
}

bool record_read(RecordReader *reader, const Record **record, GError **error)
{
    *record = NULL;
    if (reader->position == reader->end)
        return true;
    if (!hold(reader, sizeof(Record), error))
        return false;
    size_t size = record_size((const Record *)(reader->buffer.data + reader->used));
    if (!hold(reader, size, error))
        return false;
    *record = (const Record *)(reader->buffer.data + reader->used);
    reader->used += size;
    reader->position += (int64_t)size;
    return true;
}
