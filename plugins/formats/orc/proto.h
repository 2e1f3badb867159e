/* Steps through the fields of a Protocol Buffers message. */
#ifndef WEIR_ORC_PROTO_H
#define WEIR_ORC_PROTO_H

#include "blocks/varint.h"

typedef struct {
    ByteCursor bytes;
    bool *damaged; /* shared with the messages inside it */
    uint64_t tag;  /* of the current field */
    uint64_t number;
    ByteCursor inside; /* of a string, message or packed list; otherwise the number's own bytes */
} Proto;

static inline Proto proto_enter(const Proto *outer)
{
    return (Proto){outer->inside, outer->damaged};
}

/* False at the end, and where the message is damaged. */
static inline bool proto_next(Proto *proto)
{
    enum { VARINT = 0, FIXED64 = 1, SIZED = 2, FIXED32 = 5 };
    uint64_t key;
    if (!cursor_left(&proto->bytes) || *proto->damaged)
        return false;
    bool whole = varint_read(&proto->bytes, &key);
    const uint8_t *start = proto->bytes.at;
    proto->tag = key >> 3;
    proto->number = 0;
    switch (key & 7) {
    case VARINT:
        whole &= varint_read(&proto->bytes, &proto->number);
        break;
    case SIZED:
        whole &= varint_read(&proto->bytes, &key);
        start = cursor_take(&proto->bytes, key);
        break;
    case FIXED64:
    case FIXED32:
        start = cursor_take(&proto->bytes, (key & 7) == FIXED64 ? 8 : 4);
        break;
    default:
        whole = false;
    }
    proto->inside = (ByteCursor){start, proto->bytes.at};
    *proto->damaged = !whole || !start;
    return !*proto->damaged;
}

#endif
