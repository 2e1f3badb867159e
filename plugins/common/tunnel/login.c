/* Proving who we are to an SSH server: by key, by agent, then by password. */
#include "session.h"

#define PASSWORD_VARIABLE "WEIR_SSH_PASSWORD"

enum { MOST_PROMPT_ROUNDS = 8 };

G_DEFINE_AUTO_CLEANUP_FREE_FUNC(ssh_key, ssh_key_free, NULL)

static const char *password_variable(const TunnelConfig *config)
{
    return config->ssh_password_env ? config->ssh_password_env : PASSWORD_VARIABLE;
}

static const char *find_secret(WeirContext *context, const TunnelConfig *config, const char *what,
                               const char *owner)
{
    g_autofree char *prompt = g_strdup_printf("%s for %s: ", what, owner);
    const char *secret = g_getenv(password_variable(config));
    if (!secret)
        secret = weir_ask_secret(context, prompt);
    if (secret)
        weir_hide_secret(context, secret);
    return secret;
}

static ssh_key load_key(WeirContext *context, const TunnelConfig *config, WeirError **error)
{
    const char *path = config->ssh_key;
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    if (g_str_has_prefix(text, "PuTTY-User-Key-File")) {
        weir_fail(error,
                  "%s is a PuTTY key, which libssh cannot read; convert it with: puttygen %s -O "
                  "private-openssh -o NEW_KEY",
                  path, path);
        return NULL;
    }
    if (!strstr(text, "PRIVATE KEY")) {
        weir_fail(error, "%s is not a private key in OpenSSH or PEM form", path);
        return NULL;
    }
    /* An empty passphrase, unlike none, keeps OpenSSL from prompting by itself. */
    ssh_key key = NULL;
    if (ssh_pki_import_privkey_base64(text, "", NULL, NULL, &key) == SSH_OK)
        return key;
    const char *passphrase = find_secret(context, config, "Passphrase", path);
    if (passphrase && ssh_pki_import_privkey_base64(text, passphrase, NULL, NULL, &key) == SSH_OK)
        return key;
    weir_fail(error, "cannot read the key %s; if it has a passphrase, put that in %s", path,
              password_variable(config));
    return NULL;
}

/* Servers that leave passwords to PAM ask for them as a dialogue. */
static bool answer_prompts(ssh_session session, const char *password)
{
    int result = ssh_userauth_kbdint(session, NULL, NULL);
    for (int round = 0; result == SSH_AUTH_INFO && round < MOST_PROMPT_ROUNDS; round++) {
        if (ssh_userauth_kbdint_getnprompts(session) > 0)
            ssh_userauth_kbdint_setanswer(session, 0, password);
        result = ssh_userauth_kbdint(session, NULL, NULL);
    }
    return result == SSH_AUTH_SUCCESS;
}

/* Adds what it tried to `tried`. */
static bool try_keys(const TunnelConfig *config, ssh_session session, ssh_key key, GString *tried)
{
    if (key) {
        if (ssh_userauth_publickey(session, NULL, key) == SSH_AUTH_SUCCESS)
            return true;
        g_string_append_printf(tried, ", the key %s", config->ssh_key);
    }
    if (config->ssh_agent) {
        if (ssh_userauth_agent(session, NULL) == SSH_AUTH_SUCCESS)
            return true;
        g_string_append(tried, g_getenv("SSH_AUTH_SOCK")
                                   ? ", the keys of ssh-agent"
                                   : ", ssh-agent (SSH_AUTH_SOCK is not set)");
    }
    if (!key && !config->ssh_agent) {
        if (ssh_userauth_publickey_auto(session, NULL, "") == SSH_AUTH_SUCCESS)
            return true;
        g_string_append(tried, ", the default keys");
    }
    return false;
}

bool session_log_in(WeirContext *context, const TunnelConfig *config, ssh_session session,
                    const char *password, WeirError **error)
{
    g_auto(ssh_key) key = config->ssh_key ? load_key(context, config, error) : NULL;
    if (config->ssh_key && !key)
        return false;
    g_autoptr(GString) tried = g_string_new(NULL);
    if (ssh_userauth_none(session, NULL) == SSH_AUTH_SUCCESS ||
        try_keys(config, session, key, tried))
        return true;

    g_autofree char *host = session_host(session);
    g_autofree char *user = NULL;
    ssh_options_get(session, SSH_OPTIONS_USER, &user);
    g_autofree char *account = g_strdup_printf("%s@%s", user ? user : g_get_user_name(), host);
    int methods = ssh_userauth_list(session, NULL);
    if (methods & (SSH_AUTH_METHOD_PASSWORD | SSH_AUTH_METHOD_INTERACTIVE)) {
        if (!password)
            password = find_secret(context, config, "SSH password", account);
        if (password && (methods & SSH_AUTH_METHOD_PASSWORD
                             ? ssh_userauth_password(session, NULL, password) == SSH_AUTH_SUCCESS
                             : answer_prompts(session, password)))
            return true;
        if (password)
            g_string_append(tried, ", a password");
    }
    return weir_fail(error,
                     "SSH authentication failed for %s (tried %s); use --ssh-key, --ssh-agent, or "
                     "a password in %s",
                     account, tried->str + strlen(", "), password_variable(config));
}
