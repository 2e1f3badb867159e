/* Where credentials are looked for, in the order of the AWS CLI. A place that is set up but fails
 * is an error: going on to the next would act as someone else. */
#include "account.h"

#include <weir/values.h>

enum { MOST_CHAINED_ROLES = 8 };

Credential *aws_credential(const Aws *aws, const char *origin, const char *id, const char *secret,
                           const char *token, const char *expiration, WeirError **error)
{
    int64_t expires = 0;
    if (!id || !secret)
        weir_fail(error, "the access key's ID or its secret is missing from %s", origin);
    else if (expiration && !weir_parse_timestamp((WeirText){expiration, strlen(expiration)},
                                                 WEIR_NANOS, &expires, &(bool){0}))
        weir_fail(error, "the expiration of %s is not a time", origin);
    else
        return credential_new(aws->context, origin, id, secret, token, expires / 1000);
    return NULL;
}

static Credential *from_environment(const Aws *aws, WeirError **error)
{
    return aws_credential(aws, "the credentials in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
                          variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
                          variable("AWS_SESSION_TOKEN"), NULL, error);
}

static Credential *from_keys(const Aws *aws, const char *profile, WeirError **error)
{
    g_autofree char *origin = g_strdup_printf("the credentials of the AWS profile %s", profile);
    return aws_credential(aws, origin, aws_setting(aws, profile, "aws_access_key_id"),
                          aws_setting(aws, profile, "aws_secret_access_key"),
                          aws_setting(aws, profile, "aws_session_token"), NULL, error);
}

static Credential *from_process(const Aws *aws, const char *profile, WeirError **error)
{
    g_autofree char *origin =
        g_strdup_printf("the credential_process of the AWS profile %s", profile);
    g_auto(GStrv) command = NULL;
    json_auto_t *reply = NULL;
    if (g_shell_parse_argv(aws_setting(aws, profile, "credential_process"), NULL, &command, NULL))
        reply = credential_run((const char *const *)command, error);
    else
        weir_fail(error, "its quotes do not match");
    if (!reply) {
        g_prefix_error(error, "%s: ", origin);
        return NULL;
    }
    return aws_credential(aws, origin, json_text(reply, "AccessKeyId"),
                          json_text(reply, "SecretAccessKey"), json_text(reply, "SessionToken"),
                          json_text(reply, "Expiration"), error);
}

static Credential *from_machine(const Aws *aws, WeirError **error)
{
    return aws_in_container() ? aws_container_role(aws, error) : aws_instance_role(aws, error);
}

static Credential *from_profile(const Aws *aws, const char *profile, int depth, WeirError **error);

static Credential *role_source(const Aws *aws, const char *profile, int depth, WeirError **error)
{
    const char *source = aws_setting(aws, profile, "source_profile");
    const char *kind = aws_setting(aws, profile, "credential_source");
    if (source && aws_setting(aws, source, "aws_access_key_id"))
        return from_keys(aws, source, error);
    if (source && depth < MOST_CHAINED_ROLES && g_hash_table_contains(aws->profiles, source))
        return from_profile(aws, source, depth + 1, error);
    if (kind)
        return g_str_equal(kind, "Environment") ? from_environment(aws, error)
                                                : from_machine(aws, error);
    weir_fail(error, "the AWS profile %s has a role_arn, but no source_profile with credentials",
              profile);
    return NULL;
}

static Credential *from_role(const Aws *aws, const char *profile, int depth, WeirError **error)
{
    AwsRole role = {aws_setting(aws, profile, "role_arn"),
                    aws_setting(aws, profile, "role_session_name"),
                    aws_setting(aws, profile, "external_id"),
                    aws_setting(aws, profile, "web_identity_token_file")};
    g_autoptr(Credential) source = role.token_file ? NULL : role_source(aws, profile, depth, error);
    role.source = source;
    return role.token_file || source ? aws_assume_role(aws, &role, error) : NULL;
}

static Credential *from_profile(const Aws *aws, const char *profile, int depth, WeirError **error)
{
    if (aws_setting(aws, profile, "role_arn"))
        return from_role(aws, profile, depth, error);
    if (aws_setting(aws, profile, "aws_access_key_id"))
        return from_keys(aws, profile, error);
    if (aws_setting(aws, profile, "credential_process"))
        return from_process(aws, profile, error);
    if (aws_setting(aws, profile, "sso_account_id")) {
        weir_fail(error,
                  "the AWS profile %s uses single sign-on; use a second profile with "
                  "\"credential_process = aws configure export-credentials --profile %s\"",
                  profile, profile);
        return NULL;
    }
    return from_machine(aws, error);
}

Credential *aws_find_credential(void *data, WeirError **error)
{
    const Aws *aws = data;
    if (aws->config.anonymous)
        return credential_anonymous(aws->context, "no credentials, as --anonymous asks");
    if (aws->config.profile)
        return from_profile(aws, aws->profile, 0, error);
    if (variable("AWS_ACCESS_KEY_ID") || variable("AWS_SECRET_ACCESS_KEY"))
        return from_environment(aws, error);
    AwsRole role = {variable("AWS_ROLE_ARN"), variable("AWS_ROLE_SESSION_NAME"),
                    .token_file = variable("AWS_WEB_IDENTITY_TOKEN_FILE")};
    if (role.arn && role.token_file)
        return aws_assume_role(aws, &role, error);
    return from_profile(aws, aws->profile, 0, error);
}
