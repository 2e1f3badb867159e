/* Private to the AWS code. */
#ifndef WEIR_COMMON_AWS_ACCOUNT_H
#define WEIR_COMMON_AWS_ACCOUNT_H

#include "aws.h"
#include "http/credential.h"

struct Aws {
    WeirContext *context;
    AwsConfig config;
    const char *service;
    HttpClient *http;
    GHashTable *profiles;
    const char *profile;
    char *endpoint;          /* NULL for Amazon's own */
    const char *home_region; /* as configured */
    const char *region;      /* atomic and interned: a redirect changes it */
    char *bucket;
    CredentialCache credentials;
};

/* aws.c */

/* The address of another service, such as STS. For the caller to free. */
char *aws_service_url(const Aws *aws, const char *service, WeirError **error);

/* profile.c */

/* Name to table of settings, from the AWS CLI's config and credentials files. */
GHashTable *aws_profiles_load(WeirError **error);
const char *aws_setting(const Aws *aws, const char *profile, const char *key);

/* chain.c */

/* A CredentialFind for an Aws. */
Credential *aws_find_credential(void *data, WeirError **error);
/* An `expiration` of NULL is never. */
Credential *aws_credential(const Aws *aws, const char *origin, const char *id, const char *secret,
                           const char *token, const char *expiration, WeirError **error);

/* roles.c */

typedef struct {
    const char *arn;
    const char *session_name;
    const char *external_id;
    const char *token_file;   /* of a web identity; or else */
    const Credential *source; /* what may assume the role */
} AwsRole;

Credential *aws_assume_role(const Aws *aws, const AwsRole *role, WeirError **error);
bool aws_in_container(void);
Credential *aws_container_role(const Aws *aws, WeirError **error);
/* Anonymous if this is no instance, or one without a role. */
Credential *aws_instance_role(const Aws *aws, WeirError **error);

/* sigv4.c */

bool aws_sign(HttpMessage *message, const Credential *credential, const char *service,
              const char *region, WeirError **error);

#endif
