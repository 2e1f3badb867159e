#include <glib.h>
#include <stdarg.h>
#include <string.h>
#include <weir/base.h>

char *weir_buffer_reserve(WeirBuffer *buffer, size_t extra)
{
    if (!buffer->data || extra > buffer->capacity - buffer->size) {
        buffer->capacity = MAX(buffer->size + extra, buffer->capacity * 2);
        buffer->data = g_realloc(buffer->data, buffer->capacity + WEIR_PADDING);
    }
    return buffer->data + buffer->size;
}

void weir_buffer_append(WeirBuffer *buffer, const void *data, size_t size)
{
    char *end = weir_buffer_reserve(buffer, size);
    if (size)
        memcpy(end, data, size);
    buffer->size += size;
}

void weir_buffer_append_string(WeirBuffer *buffer, const char *string)
{
    weir_buffer_append(buffer, string, strlen(string));
}

void weir_buffer_printf(WeirBuffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    weir_buffer_append_string(buffer, text);
}

const char *weir_buffer_string(WeirBuffer *buffer)
{
    *weir_buffer_reserve(buffer, 0) = '\0';
    return buffer->data;
}

void weir_buffer_clear(WeirBuffer *buffer)
{
    g_free(buffer->data);
    *buffer = (WeirBuffer){0};
}
