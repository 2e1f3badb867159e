/* What the stream decoders share. */
#pragma once

#include <glib.h>
#include <weir/autoptr.h>

static inline void flow_advance(WeirFlow *flow, size_t taken, size_t given)
{
    flow->in += taken;
    flow->in_size -= taken;
    flow->out += given;
    flow->out_size -= given;
}

/* For libraries that count bytes in 32 bits. */
static inline uint32_t flow_portion(size_t size)
{
    return (uint32_t)MIN(size, INT32_MAX);
}

/* Tapes and tar pad a stream with zeros after its last member. Returns whether input is left. */
static inline bool flow_skip_padding(WeirFlow *flow)
{
    while (flow->in_size && !*flow->in)
        flow_advance(flow, 1, 0);
    return flow->in_size > 0;
}
