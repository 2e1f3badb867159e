/* Records, each a key and a payload, in buffers and in temporary files. */
#pragma once

#include "session.h"

typedef struct __attribute__((packed)) {
    uint32_t key_size;
    uint32_t payload_size;
    char key[]; /* then the payload */
} Record;

static inline size_t record_size(const Record *record)
{
    return sizeof *record + record->key_size + record->payload_size;
}

static inline const char *record_payload(const Record *record)
{
    return record->key + record->key_size;
}

static inline bool record_keys_equal(const Record *a, const Record *b)
{
    return a->key_size == b->key_size && memcmp(a->key, b->key, a->key_size) == 0;
}

/* Any thread may write to a range that it has claimed. */
typedef struct {
    Session *session;
    GMutex lock;
    int descriptor; /* opened by the first claim */
    int64_t size;
} RecordFile;

void record_file_init(RecordFile *file, Session *session);
void record_file_clear(RecordFile *file);
/* Returns the range's start, or -1. */
int64_t record_file_claim(RecordFile *file, size_t size, GError **error);

typedef struct {
    RecordFile *file;
    int64_t position; /* of the next record */
    WeirBuffer pending;
} RecordWriter;

bool record_write(RecordWriter *writer, const Record *record, GError **error);
bool record_writer_flush(RecordWriter *writer, GError **error);
void record_writer_clear(RecordWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RecordWriter, record_writer_clear)

typedef struct {
    const RecordFile *file;
    size_t read_size;
    int64_t position; /* of the next record */
    int64_t end;
    WeirBuffer buffer;
    size_t used;
} RecordReader;

void record_reader_seek(RecordReader *reader, int64_t start, int64_t end);
/* Sets a record that is valid until the next call, or NULL at the end. */
bool record_read(RecordReader *reader, const Record **record, GError **error);
