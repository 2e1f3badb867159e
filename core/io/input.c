#include "io/input.h"

#include "plugin/module.h"
#include <string.h>

enum { FIRST_PAUSE = 2 * G_USEC_PER_SEC, LATER_PAUSE = G_USEC_PER_SEC / 10 };

WeirInput *weir_input_new(const WeirInputClass *class_, void *self, const WeirInputInfo *info)
{
    WeirInput *input = g_new0(WeirInput, 1);
    table_copy_stamped(&input->class, sizeof input->class, class_);
    input->self = self;
    input->info = *info;
    input->info.version = g_strdup(info->version);
    input->info.media_type = g_strdup(info->media_type);
    input->info.local_path = g_strdup(info->local_path);
    input->info.next_url = g_strdup(info->next_url);
    if (info->size < 0)
        input->class.read_at = NULL;
    return input;
}

void weir_input_close(WeirInput *input)
{
    if (!input)
        return;
    if (input->class.close)
        input->class.close(input->self);
    g_free((char *)input->info.version);
    g_free((char *)input->info.media_type);
    g_free((char *)input->info.local_path);
    g_free((char *)input->info.next_url);
    weir_buffer_clear(&input->ahead);
    g_free(input);
}

const WeirInputInfo *weir_input_info(const WeirInput *input)
{
    return &input->info;
}

static void count_progress(WeirInput *input, size_t size)
{
    if (input->counts)
        input->run->bytes_read += (int64_t)size;
}

static ptrdiff_t read_from_class(WeirInput *input, void *data, size_t size, GError **error)
{
    if (input->ended || !size)
        return 0;
    ptrdiff_t count;
    if (input->class.read) {
        count = input->class.read(input->self, data, size, error);
    } else {
        count = MIN((ptrdiff_t)size, input->info.size - input->position);
        if (count &&
            !input->class.read_at(input->self, input->position, data, (size_t)count, error))
            return -1;
    }
    input->ended = count == 0;
    input->position += MAX(count, 0);
    count_progress(input, (size_t)MAX(count, 0));
    return count;
}

ptrdiff_t input_read_some(WeirInput *input, void *data, size_t size, GError **error)
{
    size_t count = MIN(size, input->ahead.size - input->ahead_used);
    if (!count)
        return read_from_class(input, data, size, error);
    memcpy(data, input->ahead.data + input->ahead_used, count);
    input->ahead_used += count;
    return (ptrdiff_t)count;
}

ptrdiff_t weir_input_read(WeirInput *input, void *data, size_t size, WeirError **error)
{
    size_t done = 0;
    while (done < size) {
        ptrdiff_t count = input_read_some(input, (char *)data + done, size - done, error);
        if (count < 0)
            return -1;
        if (count == 0)
            break;
        done += (size_t)count;
    }
    return (ptrdiff_t)done;
}

bool input_at_end(const WeirInput *input)
{
    return input->ended && input->ahead_used == input->ahead.size;
}

bool input_wait(WeirInput *input, int64_t microseconds)
{
    return input->ahead_used < input->ahead.size || input->ended || !input->class.wait ||
           input->class.wait(input->self, microseconds);
}

int64_t input_patience(const WeirInput *input)
{
    return input->run && input->run->paused ? LATER_PAUSE : FIRST_PAUSE;
}

bool input_read_patiently(WeirInput *input, WeirBuffer *into, size_t size, bool insist,
                          GError **error)
{
    char *out = weir_buffer_reserve(into, size);
    int64_t deadline = 0;
    for (size_t done = 0; done < size;) {
        if (input->class.wait && (done || (into->size && !insist))) {
            int64_t now = g_get_monotonic_time();
            deadline = deadline ? deadline : now + input_patience(input);
            if (!input_wait(input, MAX(deadline - now, 0))) {
                if (input->run)
                    input->run->paused = true;
                break;
            }
        }
        ptrdiff_t count = input_read_some(input, out + done, size - done, error);
        if (count <= 0)
            return count == 0;
        done += (size_t)count;
        into->size += (size_t)count;
    }
    return true;
}

bool weir_input_peek(WeirInput *input, size_t size, WeirText *head, WeirError **error)
{
    size_t held = input->ahead.size - input->ahead_used;
    if (held < size && !input->ended) {
        g_auto(WeirBuffer) before = input->ahead;
        WeirBuffer ahead = {0};
        weir_buffer_append(&ahead, held ? before.data + input->ahead_used : NULL, held);
        input->ahead = (WeirBuffer){0};
        input->ahead_used = 0;
        bool read = input_read_patiently(input, &ahead, size - held, false, error);
        input->ahead = ahead;
        if (!read)
            return false;
    }
    char *end = weir_buffer_reserve(&input->ahead, 0);
    memset(end, 0, WEIR_PADDING);
    held = input->ahead.size - input->ahead_used;
    *head = (WeirText){end - held, MIN(size, held)};
    return true;
}

bool weir_input_read_at(WeirInput *input, int64_t offset, void *data, size_t size,
                        WeirError **error)
{
    if (!input->class.read_at)
        return weir_fail(error, "this input can only be read from start to end");
    if (offset < 0 || offset > input->info.size || size > (size_t)(input->info.size - offset))
        return weir_fail(error,
                         "the file is cut short or damaged: it has %" G_GINT64_FORMAT
                         " bytes, and refers to %zu at offset %" G_GINT64_FORMAT,
                         input->info.size, size, offset);
    count_progress(input, size);
    return !size || input->class.read_at(input->self, offset, data, size, error);
}

bool input_verify(WeirInput *input, GError **error)
{
    return !input->class.verify || input->class.verify(input->self, error);
}
