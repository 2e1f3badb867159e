/* Named connections, from $WEIR_CONNECTIONS or weir/connections.yaml in the user's settings. */
#pragma once

#include "run/run.h"

/* The URL that `url` stands for: itself, or the profile's of that name. A profile's options that
 * suit the party are put before `settings`, and its guards after them. With `required`, text that
 * is neither a URL nor a profile's name is an error. */
char *profile_resolve(Party party, const char *url, Settings *settings, bool required,
                      GError **error);
