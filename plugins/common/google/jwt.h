/* JSON Web Tokens, with which a service account proves who it is. */
#ifndef WEIR_COMMON_GOOGLE_JWT_H
#define WEIR_COMMON_GOOGLE_JWT_H

#include <jansson.h>
#include <weir/base.h>

/* Signs the claims with RS256. `key_id` may be NULL. For the caller to free. */
char *jwt_sign(const json_t *claims, const char *pem_key, const char *key_id, WeirError **error);

#endif
