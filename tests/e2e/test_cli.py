"""Flags, help, inspect, plugins, printed pipelines and the terminal."""

import json
import os
import pty
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml


def test_help_and_version(weir):
    assert weir("--version").out.startswith("weir 0.")
    for command in ([], ["run"], ["import"], ["db", "load"], ["inspect"], ["check"], ["state"]):
        assert "Examples:\n  weir " in weir(*command, "--help").out


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["rnu"], "did you mean 'run'"),
        (["run", "-f", "a.csv", "--delimeter", ";"], "did you mean --delimiter"),
        (["run", "-f", "a.csv", "--in", "delimeter=;"], "did you mean 'delimiter'"),
        (["run", "-f", "a.csv", "--mode", "upsert"], "--mode does not apply"),
        (["run", "-f", "a.csv", "-t", "parkay"], "unknown format 'parkay'"),
        (["run", "-f", "a.csv", "--threads", "many"], "must be a whole number"),
        (["run", "-f", "missing.csv"], "missing.csv: cannot open: No such file"),
        (["run", "-f", "ftp://127.0.0.1/a.csv"], "no plugin reads ftp://"),
        (["run", "-f", "a.csv", "-f", "x/a.csv", "-q", "SELECT 1"], "with -c"),
        (["run", "a.csv"], "put -f before it"),
        (["run"], "nothing to read"),
        (["import", "sqlite:///o.db", "--table=t", "--file=a.csv", "--file=b.csv"], "one --file"),
    ],
)
def test_wrong_usage_says_what_would_help(weir, arguments, expected):
    weir.write("a.csv", "a\n1\n")
    assert expected in weir.fails(*arguments)


def test_a_reading_option_is_for_the_source_before_it_or_for_all(weir):
    weir.write("a.csv", "x\n-\n")
    weir.write("large-data.csv", "x\n-\n")
    query = ["-q", "SELECT a.x AS a, large_data.x AS b FROM a, large_data"]
    one = weir.rows("-f", "a.csv", "--null", "-", "-f", "large-data.csv", *query)
    both = weir.rows("--null", "-", "-f", "a.csv", "-f", "large-data.csv", *query)
    assert (one, both) == ([{"a": None, "b": "-"}], [{"a": None, "b": None}])


def test_a_clean_run_off_a_terminal_prints_nothing_else(weir):
    weir.write("a.csv", "a\n1\n")
    done = weir("run", "-f", "a.csv", "-e", "b.jsonl")
    assert (done.out, done.err) == ("", "")


def test_inspect_gives_the_whole_inputs_types_and_flags_that_pin_the_dialect(weir):
    weir.write("a.csv", b"ville;n\n" + b"Orl\xe9ans;1\n" * 300_000 + b"Paris;2.5\n")
    found = json.loads(weir("inspect", "a.csv", "-t", "json").out)
    assert found["format"] == "csv"
    assert found["columns"] == [{"name": "ville", "type": "text"}, {"name": "n", "type": "float64"}]
    assert found["rows"][0] == {"ville": "Orléans", "n": 1.0}
    assert "--encoding WINDOWS-1252" in found["flags"]
    pinned = [f"--in={key}={value}" for key, value in found["options"].items()]
    assert weir.rows("-f", "a.csv", *pinned, "-l", 1) == [{"ville": "Orléans", "n": 1}]
    assert "float64" in weir("inspect", "a.csv").out


def test_a_printed_pipeline_runs_from_anywhere(weir):
    weir.write("a.csv", "n|s\n1|${HOME}\n5|b\n")
    query = "SELECT n, s, '${x}' AS t\nFROM a WHERE n < :most"
    command = ["run", "-f", "a.csv", "-d", "|", "-q", query, "-p", "most=3", "-e", "o.jsonl"]
    weir.write("elsewhere/p.yaml", weir(*command, "--print-pipeline").out)
    assert not (weir.folder / "o.jsonl").exists()
    weir("run", "elsewhere/p.yaml")
    assert (weir.folder / "o.jsonl").read_text() == '{"n":1,"s":"${HOME}","t":"${x}"}\n'


def test_a_printed_pipeline_has_variables_for_its_secrets(weir):
    url = "postgresql://app:hunter2@127.0.0.1:1/shop"
    source = ["-f", "http://127.0.0.1:1/a.csv?token=hunter3", "--bearer-token", "hunter4"]
    text = weir("run", *source, "-e", url, "--table", "t", "--print-pipeline").out
    assert "hunter" not in text
    sink = yaml.safe_load(text)["sinks"]["output"]
    assert sink == {"url": "postgresql://app:${OUTPUT_PASSWORD}@127.0.0.1:1/shop", "table": "t"}


@pytest.mark.parametrize(
    "arguments",
    [
        ["-q", "SELECT * FROM 'http://app:hunter2@127.0.0.1:1/a.csv' WHERE a = 'b@c'"],
        ["-f", "http://app:hunter2@127.0.0.1:1"],
        ["-f", "http://hunter2@127.0.0.1:1/a.csv"],
        ["-f", "jdbc:postgresql://app:hunter2@127.0.0.1:1/shop"],
    ],
)
def test_a_secret_is_hidden_wherever_its_url_stands(weir, arguments):
    printed = weir("run", *arguments, "--print-pipeline").out
    assert "_PASSWORD}@127.0.0.1:1" in printed
    failed = weir("run", *arguments, "--http-retries", "0", "--report", "-", code=2)
    assert "hunter2" not in (printed + failed.out + failed.err).lower()


@pytest.mark.parametrize("descriptor", [0, 1])
def test_a_closed_standard_stream_is_an_error(weir, descriptor):
    closed = {"preexec_fn": lambda: os.close(descriptor), "timeout": 20}
    weir.write("a.csv", "n\n1\n")
    assert "cannot" in weir.fails("run", "-f", "a.csv" if descriptor else "-", **closed)


def test_a_printed_pipeline_leaves_the_date_to_each_run(weir):
    query = ["-q", "SELECT :today, :n, :db_secret", "-p", "n=1", "-p", "db_secret=hunter2"]
    printed = yaml.safe_load(weir("run", *query, "--print-pipeline").out)
    assert printed["vars"] == {"n": 1, "db_secret": "${WEIR_DB_SECRET}"}


def test_a_stores_option_after_the_sink_is_for_its_sources_too_but_a_credential_is_not(weir):
    copy = ["-f", "http://127.0.0.1:1/a.csv", "-e", "http://127.0.0.1:2/b.csv"]
    options = ["--http-retries", "7", "--bearer-token", "hunter2"]
    printed = yaml.safe_load(weir("run", *copy, *options, "--print-pipeline").out)
    assert printed["sources"]["a"] == {"url": copy[1], "http_retries": 7}
    assert printed["sinks"]["output"].keys() == {"url", "http_retries", "bearer_token"}


@pytest.mark.parametrize("words", [["run", "--nonsense"], ["import"], ["db", "dump"]])
def test_wrong_usage_is_in_the_report(weir, words):
    weir.fails(*words, "--report", "r.json")
    assert json.loads((weir.folder / "r.json").read_text())["status"] == "failed"


def test_plugins_are_listed_with_their_options(weir):
    assert "parquet" in weir("plugins").out
    assert "--delimiter" in weir("plugins", "csv").out
    assert "did you mean 'csv'" in weir.fails("plugins", "cvs")


def test_a_broken_plugin_gives_its_real_cause_and_stops_no_other(weir):
    weir.write("mine/broken.so", "this is not a shared object, however long it may be made" * 9)
    shutil.copy(Path(weir.program).parent / "plugins/csv.so", weir.folder / "mine/own.so")
    env = {"WEIR_PLUGIN_PATH": str(weir.folder / "mine")}
    assert weir("run", "-f", "-", stdin="a\n1\n", env=env).out == "a\n1\n"
    assert "invalid ELF header" in weir("plugins", env=env).err


class Terminal:
    def __init__(self, weir, *arguments):
        self.master, slave = pty.openpty()
        ends = {"stdin": slave, "stdout": slave, "stderr": slave}
        self.process = weir.start(*arguments, env={"TERM": "dumb"}, **ends)
        os.close(slave)

    def until(self, text):
        seen = b""
        while text.encode() not in seen:
            seen += os.read(self.master, 1)
        return seen.decode()

    def type(self, text):
        os.write(self.master, text.encode())

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.process.wait(20)
        except subprocess.TimeoutExpired:
            self.process.kill()
        os.close(self.master)


def test_a_terminal_gets_a_table_and_a_summary(weir):
    weir.write("a.csv", "name,n\nada,1\n")
    with Terminal(weir, "run", "-f", "a.csv", "-q", "SELECT * FROM a") as terminal:
        shown = terminal.until("1 written")
    assert "ada" in shown and "ada,1" not in shown


def test_the_prompt_completes_names_runs_queries_and_keeps_history(weir):
    weir.write("people.csv", "Full Name,age\nada,36\n")
    with Terminal(weir, "run", "-f", "people.csv") as terminal:
        terminal.until("weir> ")
        terminal.type(".schema people\n")
        assert "int64" in terminal.until("weir> ")
        terminal.type("SELECT nothing FROM people;\n")
        assert "weir: " in terminal.until("weir> ")
        terminal.type("CREATE TEMPORARY VIEW v AS SELECT upper(Ful\t) AS u\n")
        terminal.until("... ")
        terminal.type("FROM peo\t;\n")
        terminal.until("weir> ")
        terminal.type("SELECT * FROM v;\n")
        assert "ADA" in terminal.until("weir> ")
        terminal.type(".quit\n")
    assert terminal.process.returncode == 0
    assert "nothing" in (weir.folder / ".local/state/weir/history").read_text()


@pytest.mark.parametrize(
    "target", ["postgresql:/app:hunter2@127.0.0.1/x", "host=127.0.0.1 password=hunter2 user=app"]
)
def test_a_mistyped_url_does_not_echo_its_password(weir, target):
    message = weir.fails("import", target, "--table", "t", "--file", "a.csv")
    assert "127.0.0.1" in message and "hunter2" not in message
