"""Pipeline files: variables, mistakes, several sinks and documents, checks, the lock, reporting."""

import json
import sqlite3
import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

COPY = "sources: {a: a.csv}\nsinks: {out: out.jsonl}\n"


@pytest.fixture(autouse=True)
def _input(weir):
    weir.write("a.csv", "id,region,n\n1,north,5\n2,south,\n2,007,7\n")


def written(weir, name="out.jsonl"):
    return [json.loads(line) for line in (weir.folder / name).read_text().splitlines()]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (COPY + "on_eror: skip\n", "line 3: unknown key 'on_eror'; did you mean 'on_error'?"),
        ("sources:\n  a:\n    url: a.csv\n    delimeter: ;\n", "line 4: unknown key 'delimeter'"),
        ("sources:\n  a:\n    ulr: a.csv\n", "line 3: unknown key 'ulr'; did you mean 'url'?"),
        (COPY + "checks: {min_row: 1}\n", "did you mean 'min_rows'?"),
        (COPY + "on_error: ignore\n", "line 3: on_error must be stop|"),
        (COPY + "sinks: {}\n", "line 3: the key 'sinks' is repeated"),
        ("sources:\n  a: ${NOWHERE}\n", "line 2: the variable NOWHERE is not set"),
        ("sources: {a: ${X}}\n", "in quotes"),
        ("sources: {a: a.csv, b: a.csv}\n", "need a query"),
        ("sources: {a: a.csv}\nsinks: {x: o.csv, y: o.csv}\n", "two sinks"),
        ("x: " + "[" * 100_000, "256 levels"),
        (COPY + "checks: {not_nul: id}\n", "did you mean 'not_null'?"),
        ("sources: {a: a.csv}\nsinks: {o: {url: 'sqlite:///o.db', table: {table}}}\n", "in quotes"),
        ("sources: {a: a.csv}\nsinks: {o: '${OUT:-}'}\n", "line 2: o: the path or URL is empty"),
    ],
    ids=range(14),
)
def test_mistakes_are_found_by_check_and_by_run(weir, text, expected):
    weir.write("p.yaml", text)
    for command in ("check", "run"):
        message = weir.fails(command, "p.yaml")
        assert "p.yaml: " in message and expected in message


def test_check_touches_nothing(weir):
    weir.write("d/p.yaml", "sources: {a: missing.csv}\nsinks: {o: 'sqlite:///o.db?table=t'}\n")
    assert weir("check", "d/p.yaml").err == ""
    assert [path.name for path in (weir.folder / "d").iterdir()] == ["p.yaml"]


def test_variables_come_from_flags_then_the_file_then_the_environment(weir):
    weir.write("secret.txt", "from-file\n")
    weir.write(
        "p.yaml",
        """
vars: {a: file, b: file, s: "${file:secret.txt}", d: "${NONE:-fallback}", e: "$${kept}"}
query: SELECT :a AS a, :b AS b, :c AS c, :s AS s, :d AS d, :e AS e, :five + 1 AS six, :code AS code
sinks: {out: out.jsonl}
""",
    )
    flags = ["--var", "a=${b}", "--var", "five=5", "--var", "code=007"]
    weir("run", "p.yaml", *flags, env={"a": "env", "b": "env", "c": "env"})
    values = ["${b}", "file", "env", "from-file", "fallback", "${kept}", 6, "007"]
    assert list(written(weir)[0].values()) == values


def test_a_variable_written_into_sql_stays_text(weir):
    weir.write("p.yaml", COPY + "query: SELECT id FROM a WHERE region = '${r}' LIMIT ${n}\n")
    weir("run", "p.yaml", "--var", "r=x' OR '1'='1", "--var", "n=9")
    assert written(weir) == []
    assert ":name" in weir.fails("run", "p.yaml", "--var", "r=north", "--var", "n=1; SELECT 2")


def test_paths_start_at_the_files_folder_and_each_sink_may_have_its_query(weir):
    weir.write(
        "jobs/p.yaml",
        """
sources: {a: ../a.csv}
query: SELECT id FROM a WHERE region = 'north'
sinks:
  plain: out/${today}.jsonl
  own: {url: "sqlite:///o.db", table: t, create: true, query: SELECT count(*) AS n FROM a}
report: r.json
---
sources: {t: "sqlite:///o.db?table=t"}
sinks: {again: second.jsonl}
""",
    )
    weir("run", "jobs/p.yaml")
    assert [path.read_text() for path in (weir.folder / "jobs/out").iterdir()] == ['{"id":1}\n']
    assert written(weir, "jobs/second.jsonl") == [{"n": 3}]
    report = json.loads((weir.folder / "jobs/r.json").read_text())
    assert [sink["name"] for sink in report["sinks"]] == ["plain", "own", "again"]


def test_no_sink_commits_if_another_cannot(weir):
    with closing(sqlite3.connect(weir.folder / "o.db")) as database:
        database.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, region TEXT, n INTEGER)")
    weir.write("p.yaml", "sources: {a: a.csv}\nsinks: {f: o.csv, d: 'sqlite:///o.db?table=t'}\n")
    assert "line 4" in weir.fails("run", "p.yaml")
    assert not (weir.folder / "o.csv").exists()


@pytest.mark.parametrize(
    ("checks", "expected"),
    [
        ("{min_rows: 4}", "there are 3 rows"),
        ("{max_rows: 2}", "there are 3 rows"),
        ("{not_null: [id, n]}", "n is NULL in 1"),
        ("{unique: [id]}", 'such as {"id":2}'),
        ("{unique: [idd]}", "did you mean 'id'"),
        ("{small: n < 7}", "the check small failed"),
        ("[{name: total, sql: sum(n) = 13}]", "the check total failed"),
        ("{odd: {sql: SELECT region FROM result WHERE id = 1}}", '{"region":"north"}'),
    ],
)
def test_a_failed_check_publishes_nothing(weir, checks, expected):
    weir.write("p.yaml", f"{COPY}checks: {checks}\n")
    assert expected in weir.fails("run", "p.yaml")
    assert not (weir.folder / "out.jsonl").exists()


def test_checks_that_hold_pass_and_one_marked_publish_commits_first(weir):
    holding = "min_rows: 3, max_rows: 3, not_null: id, unique: [id, region], total: sum(n) = 12"
    weir.write("p.yaml", f"{COPY}checks: {{{holding}}}\n")
    weir("run", "p.yaml")
    (weir.folder / "out.jsonl").unlink()
    weir.write("p.yaml", COPY + "checks: [{name: no_differences, max_rows: 0, publish: true}]\n")
    assert "3 rows were committed" in weir.fails("run", "p.yaml")
    assert len(written(weir)) == 3


def test_a_second_run_is_locked_out_until_the_first_dies(weir):
    weir.write("p.yaml", "sources: {a: '-'}\nsinks: {out: out.jsonl}\n")
    with weir.start("run", "p.yaml") as first:
        first.stdin.write(b"a,b\n" + b"1,2\n" * 400_000)
        first.stdin.flush()
        assert "holds the lock" in weir("run", "p.yaml", code=75).err
        first.kill()
    weir("run", "p.yaml", stdin="a\n1\n")


def test_a_dry_run_shows_the_plan_and_writes_nothing(weir):
    weir.write("p.yaml", "sources: {a: a.csv}\nsinks: {o: 'sqlite:///o.db?table=t&create=1'}\n")
    shown = weir("run", "p.yaml", "--dry-run").out
    assert "region text" in shown and "CREATE TABLE" in shown
    assert sorted(path.name for path in weir.folder.iterdir()) == ["a.csv", "p.yaml"]


def test_history_metrics_and_json_logs_follow_a_success_and_a_failure(weir):
    weir.write("p.yaml", COPY + "metrics_file: p.prom\nlog_format: json\n")

    def metrics():
        text = (weir.folder / "p.prom").read_text().splitlines()
        return {line.split("{")[0]: float(line.split()[-1]) for line in text if line[0] != "#"}

    weir("run", "p.yaml")
    before = metrics()
    (weir.folder / "a.csv").unlink()
    assert json.loads(weir.fails("run", "p.yaml"))["level"] == "error"
    assert (before["weir_last_run_rows_written"], metrics()["weir_last_run_success"]) == (3, 0)
    last = "weir_last_success_timestamp_seconds"
    assert metrics()[last] == before[last] > 0
    history = json.loads(weir("state", "history", "p.yaml", "-t", "json").out)
    assert [run["status"] for run in history] == ["ok", "failed"]
    assert (weir.folder / ".weir/state.db").stat().st_mode & 0o077 == 0


@pytest.fixture
def web():
    """Serves the statuses in `replies`, then a table; keeps what is posted to it."""

    class Handler(BaseHTTPRequestHandler):
        def reply(self, status, body):
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self):
            self.reply(server.replies.pop(0) if server.replies else 200, b"n\n1\n")

        def do_POST(self):
            server.posted.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.reply(200, b"")

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.posted = [], []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_failure_gives_its_report_to_the_command_and_the_webhook(weir, web):
    hooks = f"on_failure:\n  command: cat > ${{out}}\n  webhook: {web.url}/hook\n"
    weir.write("p.yaml", COPY + hooks)
    name = "$(touch hacked); x.json"
    weir("run", "p.yaml", "--var", f"out={name}")
    assert not web.posted
    (weir.folder / "a.csv").unlink()
    weir.fails("run", "p.yaml", "--var", f"out={name}")
    assert json.loads((weir.folder / name).read_text())["status"] == "failed"
    assert not (weir.folder / "hacked").exists()
    assert "a.csv" in web.posted[0]["error"]


def test_only_transient_faults_are_retried(weir, web):
    source = f"sources: {{a: {{url: '{web.url}/a.csv', http_retries: 0}}}}\n"
    weir.write("p.yaml", source + "sinks: {o: out.jsonl}\nretries: 2\nretry_delay: 1ms\n")
    web.replies = [503, 503]
    assert weir("run", "p.yaml").err == ""
    web.replies = [403, 503]
    assert "403" in weir.fails("run", "p.yaml")
    assert web.replies == [503]


def test_profiles_name_connections_and_guard_them(weir):
    url = f"sqlite:///{weir.folder}/o.db"
    weir.write(
        ".config/weir/connections.yaml",
        f"live: {{url: '{url}', production: true}}\nviewer: {{url: '{url}', read_only: true}}\n",
    )
    load = ["--table", "t", "--file", "a.csv", "--create"]
    assert "--yes" in weir.fails("import", "live", *load)
    assert "--yes" in weir.fails("run", "-f", "a.csv", "-e", "live", "--table", "t", "--create")
    assert "read-only" in weir.fails("import", "viewer", *load, "--yes", "--no-read-only")
    assert "read-only" in weir.fails("import", url, *load, "--read-only")
    assert "did you mean 'live'" in weir.fails("import", "liev", *load)
    assert not (weir.folder / "o.db").exists()
    weir("import", "live", *load, "-y")
    assert "--yes" in weir.fails("import", url, *load, "--mode", "replace")
    weir.write("p.yaml", "sources: {a: a.csv}\nsinks: {o: {url: live, table: t, confirm: true}}\n")
    weir("run", "p.yaml")
    assert weir("db", "query", "SELECT count(*) AS n FROM t", "--db", "viewer").out == '{"n":6}\n'


def test_a_default_may_name_a_variable(weir):
    weir.write("p.yaml", "vars: {stem: out}\n" + COPY.replace("out.jsonl", "'${O:-${stem}}.jsonl'"))
    weir("run", "p.yaml")
    assert len(written(weir)) == 3


def test_a_switch_may_be_negated_as_its_flag_is(weir):
    weir.write("p.yaml", COPY.replace("a.csv", "{url: a.csv, no_header: true, no_infer: false}"))
    weir("run", "p.yaml")
    assert written(weir)[0] == {"_c0": "id", "_c1": "region", "_c2": "n"}


def test_a_variable_that_is_not_set_is_reported_like_any_failure(weir):
    weir.write("p.yaml", "sources: {a: '${GONE}'}\nreport: r.json\non_failure: cat > told.json\n")
    weir.fails("run", "p.yaml")
    for name in ("r.json", "told.json"):
        assert "GONE is not set" in json.loads((weir.folder / name).read_text())["error"]


def test_a_failed_document_says_what_those_before_it_published(weir):
    weir.write("p.yaml", COPY + "---\nsources: {a: missing.csv}\n")
    message = weir.fails("run", "p.yaml")
    assert "p-2: " in message and "3 rows were committed to out" in message


def test_a_missing_file_of_profiles_stops_nothing_that_needs_none(weir):
    assert len(weir.rows("-f", "a.csv", env={"WEIR_CONNECTIONS": "missing.yaml"})) == 3


def test_a_variable_in_a_urls_password_stays_the_password(weir):
    weir.write("p.yaml", "sources: {a: {url: 'postgresql://app:${P}@127.0.0.1:1/db', table: t}}")
    message = weir.fails("run", "p.yaml", env={"P": "p@127.0.0.1:2/w0rd#"})
    assert "postgresql://app:***@127.0.0.1:1/db: " in message and "w0rd" not in message
