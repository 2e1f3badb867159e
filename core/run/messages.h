/* Everything that weir says goes through here, so that no secret and no escape sequence does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define SECRET_MASK "***"

void secret_hide(const char *secret);
void secret_hide_in_url(const char *url);
/* Valid UTF-8, with every known secret masked. */
char *message_clean(const char *text);

/* Valid UTF-8 with its control characters spelt out, newlines and tabs aside. */
char *message_printable(const char *text);

typedef enum { LEVEL_ERROR, LEVEL_WARNING, LEVEL_INFO, LEVEL_DEBUG } Level;

/* Levels above this one are not shown. */
void messages_show_up_to(Level most);
/* From here on, each message is a JSON object on a line. */
void messages_use_json(void);
bool messages_show(Level level);
/* To standard error. */
void say(Level level, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* A line on a terminal that the next one, or any message, replaces. NULL removes it. */
void say_status(const char *text);
