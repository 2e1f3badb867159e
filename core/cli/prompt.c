#include "cli/prompt.h"

#include "cli/arguments.h"
#include "pipeline/execute.h"
#include "run/messages.h"
#include "table/typing.h"
#include <editline/readline.h>

#include <locale.h>
#include <signal.h>
#include <sqlite3.h>
#include <unistd.h>

enum { HISTORY_LENGTH = 1000 };

#define HELP                                                                                       \
    "End a statement with a semicolon. Tab completes names; Ctrl+C stops a query.\n"               \
    ".tables          list the tables\n"                                                           \
    ".schema [TABLE]  show columns and their types\n"                                              \
    ".quit            leave, as Ctrl+D does\n"

typedef struct {
    Spec *spec;
    const Request *request;
    GString *views;     /* the statements that made them, which go before each query */
    GPtrArray *schemas; /* one for each source */
} Session;

static GPtrArray *completions; /* libedit's callbacks take no data */
static volatile sig_atomic_t interrupted;

static char *next_completion(const char *start, int state)
{
    static size_t next;
    for (next = state ? next : 0; next < completions->len;) {
        const char *name = completions->pdata[next++];
        if (g_ascii_strncasecmp(name, start, strlen(start)) == 0)
            return strdup(name);
    }
    return NULL;
}

static char **complete(const char *start, int from G_GNUC_UNUSED, int to G_GNUC_UNUSED)
{
    rl_attempted_completion_over = 1;
    return rl_completion_matches(start, next_completion);
}

/* As a query would name it without quotes. */
static void add_completion(const char *name)
{
    char *plain = g_strdup(name);
    for (char *at = plain; *at; at++)
        *at = g_ascii_isalnum(*at) || *at & 0x80 ? *at : '_';
    if (g_ptr_array_find_with_equal_func(completions, plain, g_str_equal, NULL))
        g_free(plain);
    else
        g_ptr_array_add(completions, plain);
}

static bool learn_schemas(Session *session, GError **error)
{
    session->spec->query = g_strdup("");
    g_autoptr(Plan) plan = plan_new(session->spec, session->request, error);
    g_autoptr(Run) run = plan ? plan_start_run(plan, NULL) : NULL;
    g_autoptr(Job) job = run ? plan_build_job(plan, run, NULL, NULL, error) : NULL;
    for (size_t i = 0; job && i < job->sources->len; i++) {
        const WeirSchema *schema = weir_table_schema(job->sources->pdata[i], error);
        if (!schema)
            return false;
        g_ptr_array_add(session->schemas, weir_schema_ref(schema));
        add_completion(weir_table_name(job->sources->pdata[i]));
        for (size_t column = 0; column < schema->count; column++)
            add_completion(schema->fields[column].name);
    }
    return job != NULL;
}

static void print_tables(const Session *session, bool with_columns, const char *only)
{
    g_auto(WeirBuffer) out = {0};
    for (size_t i = 0; i < session->schemas->len; i++) {
        const char *name = ((EndpointSpec *)session->spec->sources->pdata[i])->name;
        const WeirSchema *schema = session->schemas->pdata[i];
        if (*only && g_ascii_strcasecmp(only, name) != 0)
            continue;
        weir_buffer_printf(&out, "%s\n", name);
        for (const WeirField *field = schema->fields;
             with_columns && field < schema->fields + schema->count; field++) {
            if (field->flags & WEIR_FIELD_HIDDEN)
                continue;
            weir_buffer_printf(&out, "  %-24s ", field->name);
            weir_field_append_type(field, &out);
            weir_buffer_append_string(&out, "\n");
        }
    }
    g_autofree char *text =
        message_printable(out.size ? weir_buffer_string(&out) : "no such table\n");
    fputs(text, stdout);
}

/* Returns false to leave. */
static bool run_dot_command(const Session *session, char *line)
{
    char *argument = line + strcspn(line, " ;");
    if (*argument)
        *argument++ = '\0';
    if (word_list_has(".tables|.schema", line))
        print_tables(session, g_str_equal(line, ".schema"),
                     g_strstrip(g_strdelimit(argument, ";", ' ')));
    else if (!word_list_has(".quit|.exit|.q", line))
        fputs(HELP, stdout);
    return !word_list_has(".quit|.exit|.q", line);
}

static void run_statement(Session *session, const char *sql)
{
    g_free(session->spec->query);
    session->spec->query = g_strconcat(session->views->str, sql, NULL);
    g_autoptr(GPtrArray) specs = g_ptr_array_new();
    g_ptr_array_add(specs, session->spec);
    fflush(stdout);
    if (pipelines_execute(specs, session->request) == 0 &&
        g_regex_match_simple("^\\s*(create|drop)\\b", sql, G_REGEX_CASELESS, 0))
        g_string_append(session->views, sql);
}

static void note_interrupt(int number G_GNUC_UNUSED)
{
    interrupted = 1;
}

static void converse(Session *session)
{
    g_autoptr(GString) statement = g_string_new(NULL);
    for (;;) {
        interrupted = 0;
        g_autofree char *line = readline(statement->len ? "  ... " : "weir> ");
        if (!line) {
            putchar('\n');
            g_string_truncate(statement, 0);
            if (interrupted)
                continue;
            return;
        }
        if (!statement->len && !*g_strstrip(line))
            continue;
        add_history(line);
        if (!statement->len && *line == '.') {
            if (!run_dot_command(session, line))
                return;
            continue;
        }
        g_string_append_printf(statement, "%s\n", line);
        if (sqlite3_complete(statement->str)) {
            run_statement(session, statement->str);
            g_string_truncate(statement, 0);
        }
    }
}

int prompt_run(Spec *spec, const Request *request)
{
    g_autoptr(GString) views = g_string_new(NULL);
    g_autoptr(GPtrArray) schemas =
        g_ptr_array_new_with_free_func((GDestroyNotify)weir_schema_unref);
    Session session = {spec, request, views, schemas};
    completions = g_ptr_array_new();

    GError *error = NULL;
    if (!learn_schemas(&session, &error))
        return command_fail(error);

    g_autofree char *folder = g_build_filename(g_get_user_state_dir(), "weir", NULL);
    g_autofree char *history = g_build_filename(folder, "history", NULL);
    g_mkdir_with_parents(folder, 0700);
    setlocale(LC_CTYPE, "");
    sigaction(SIGINT, &(struct sigaction){.sa_handler = note_interrupt}, NULL);
    rl_attempted_completion_function = complete;
    rl_basic_word_break_characters = " \t\n\"'`(),;=<>+-*/|.";
    using_history();
    stifle_history(HISTORY_LENGTH);
    read_history(history);
    printf("Type .help for help. Tables:\n");
    print_tables(&session, false, "");
    converse(&session);
    write_history(history);
    return 0;
}
