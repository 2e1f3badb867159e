"""`incremental: true`: the ledger of files, and the checkpoints of file and database sinks."""

import json
import os
import shutil
import sqlite3
from contextlib import closing

import pytest

DATABASE = "db: {url: 'sqlite:///o.db', table: t, create: true}"
FILES = "files: 'out/${run_id}.jsonl'"


def pipeline(weir, *sinks, source="", more="", glob="in/*.csv"):
    text = f"sources:\n  a: {{url: '{glob}', incremental: true, {source}}}\nsinks:\n"
    weir.write("p.yaml", text + "".join(f"  {sink}\n" for sink in sinks) + more)


def drop(weir, name, *ids):
    return weir.write(f"in/{name}.csv", "id,s\n" + "".join(f"{n},x\n" for n in ids))


def in_database(weir):
    with closing(sqlite3.connect(weir.folder / "o.db")) as database:
        return sorted(n for (n,) in database.execute("SELECT id FROM t"))


def in_files(weir):
    texts = [path.read_text() for path in (weir.folder / "out").rglob("*.jsonl")]
    return sorted(json.loads(line)["id"] for text in texts for line in text.splitlines())


def test_late_resent_and_changed_files_are_told_apart(weir):
    pipeline(weir, DATABASE, FILES, more="checks: {min_rows: 1}\n")
    assert weir("run", "p.yaml").err == ""
    assert not (weir.folder / "o.db").exists() and not (weir.folder / "out").exists()
    drop(weir, "m", 1)
    weir("run", "p.yaml")
    drop(weir, "a é%\t", 2)
    weir("run", "p.yaml")
    os.utime(drop(weir, "m", 1), (1, 1))
    weir("run", "p.yaml")
    weir("run", "p.yaml")
    assert in_database(weir) == in_files(weir) == [1, 2]
    assert len(os.listdir(weir.folder / "out")) == 2
    drop(weir, "m", 3)
    assert "on_changed" in weir.fails("run", "p.yaml")
    pipeline(weir, DATABASE, FILES, source="on_changed: reload")
    weir("run", "p.yaml")
    assert in_database(weir) == in_files(weir) == [1, 2, 3]


def test_a_file_that_left_and_came_back_is_not_loaded_again(weir):
    pipeline(weir, DATABASE)
    first = drop(weir, "a", 1)
    weir("run", "p.yaml")
    first.unlink()
    drop(weir, "b", 2)
    weir("run", "p.yaml")
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    assert in_database(weir) == [1, 2]


def test_min_age_passes_over_files_still_being_written(weir):
    pipeline(weir, DATABASE, source="min_age: 10m")
    os.utime(drop(weir, "a", 1), (1, 1))
    young = drop(weir, "b", 2)
    weir("run", "p.yaml")
    assert in_database(weir) == [1]
    os.utime(young, (1, 1))
    weir("run", "p.yaml")
    assert in_database(weir) == [1, 2]


def test_a_database_keeps_its_own_checkpoint_and_a_sink_that_is_behind_catches_up(weir):
    pipeline(weir, DATABASE)
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    shutil.rmtree(weir.folder / ".weir")
    pipeline(weir, DATABASE, FILES)
    drop(weir, "b", 2)
    weir("run", "p.yaml")
    assert in_database(weir) == in_files(weir) == [1, 2]


def test_the_checkpoint_passes_rejected_rows_and_not_a_failure(weir):
    pipeline(weir, DATABASE, source="column: 'id:int64'", more="error_log: bad.jsonl\n")
    drop(weir, "a", 1, "one")
    weir.fails("run", "p.yaml")
    weir("run", "p.yaml", "--on-error", "skip", code=1)
    weir("run", "p.yaml")
    assert in_database(weir) == [1]


@pytest.mark.parametrize(
    ("sink", "expected"),
    [
        ("o: out.csv", "${run_id}"),
        ("o: {url: 'sqlite:///o.db', table: t, mode: replace}", "--full-refresh"),
        ("o: {url: out, partition_by: s, existing: replace_partitions}", "--full-refresh"),
    ],
)
def test_sinks_that_would_overwrite_are_refused(weir, sink, expected):
    pipeline(weir, sink)
    assert expected in weir.fails("check", "p.yaml")


def test_an_existing_file_is_not_overwritten(weir):
    pipeline(weir, "o: 'out/${today}.jsonl'")
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    drop(weir, "b", 2)
    assert "exists" in weir.fails("run", "p.yaml")
    assert "exists" in weir.fails("run", "p.yaml")
    assert in_files(weir) == [1]
    next((weir.folder / "out").iterdir()).rename(weir.folder / "out/moved.jsonl")
    weir("run", "p.yaml")
    assert in_files(weir) == [1, 2]


@pytest.mark.parametrize("files", [FILES, "f: {url: out, format: jsonl, partition_by: s}"])
def test_other_parameters_are_refused_until_a_full_refresh_replaces_the_rows(weir, files):
    pipeline(weir, DATABASE, files, more="query: SELECT * FROM a WHERE id > :n AND :now > ''\n")
    for name in "ab":
        drop(weir, name, ord(name) - 96)
        weir("run", "p.yaml", "--var", "n=0")
    message = weir.fails("run", "p.yaml", "--var", "n=1")
    assert "--full-refresh" in message and "--state-dir" in message
    weir("run", "p.yaml", "--var", "n=1", "--full-refresh")
    weir("run", "p.yaml", "--var", "n=1")
    assert in_database(weir) == in_files(weir) == [2]


def test_a_source_with_nothing_new_still_has_its_columns(weir):
    sources = "a: {url: 'in/a*.csv', incremental: true}, b: {url: 'in/b*.csv', incremental: true}"
    query = "SELECT id FROM a UNION ALL SELECT id FROM b"
    weir.write("p.yaml", f"sources: {{{sources}}}\nquery: {query}\nsinks: {{{FILES}}}\n")
    drop(weir, "a", 1)
    drop(weir, "b", 2)
    weir("run", "p.yaml")
    drop(weir, "b2", 3)
    weir("run", "p.yaml")
    assert in_files(weir) == [1, 2, 3]


def test_state_is_shown_and_reset_and_moves_with_its_folder(weir):
    pipeline(weir, DATABASE, FILES)
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    moved = shutil.copytree(weir.folder, weir.folder / "moved")
    weir("run", moved / "p.yaml")
    assert len(os.listdir(moved / "out")) == 1
    assert weir("state", "show", "p.yaml").out.count("a: files loaded: 1") == 2
    weir("state", "reset", "p.yaml")
    assert weir("state", "show", "p.yaml").out.count("nothing has been loaded") == 2
    weir("run", "p.yaml")
    assert in_database(weir) == in_files(weir) == [1, 1]


def test_state_of_a_later_format_is_refused_not_reset(weir):
    pipeline(weir, DATABASE)
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    with closing(sqlite3.connect(weir.folder / "o.db")) as database, database:
        database.execute("""UPDATE _weir_state SET value = replace(value, 'on":1', 'on":9')""")
    assert "later weir" in weir.fails("run", "p.yaml")
    with closing(sqlite3.connect(weir.folder / ".weir/state.db")) as database:
        database.execute("PRAGMA user_version = 9")
    assert "state.db has format 9" in weir.fails("run", "p.yaml")


def test_a_folder_is_not_added_to_once_its_state_is_lost(weir):
    pipeline(weir, "o: {url: out/, format: jsonl}")
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    drop(weir, "b", 2)
    weir("run", "p.yaml")
    shutil.rmtree(weir.folder / ".weir")
    assert "existing" in weir.fails("run", "p.yaml")
    weir("run", "p.yaml", "--full-refresh")
    assert in_files(weir) == [1, 2]


def test_a_refresh_that_finds_no_file_removes_nothing(weir):
    pipeline(weir, FILES)
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    shutil.rmtree(weir.folder / "in")
    assert "no file to read" in weir.fails("run", "p.yaml", "--full-refresh")
    assert in_files(weir) == [1]


def test_files_named_by_an_absolute_path_stay_known_when_the_pipeline_moves(weir):
    sink = f"db: {{url: 'sqlite:///{weir.folder}/o.db', table: t, create: true}}"
    pipeline(weir, sink, glob=f"{weir.folder}/in/*.csv")
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    weir("run", weir.write("elsewhere/p.yaml", (weir.folder / "p.yaml").read_text()))
    assert in_database(weir) == [1]


def test_a_variable_written_into_the_query_is_part_of_the_state(weir):
    pipeline(weir, DATABASE, more="query: SELECT * FROM a WHERE id = ${n:-1}\n")
    drop(weir, "a", 1, 2)
    weir("run", "p.yaml")
    assert "--full-refresh" in weir.fails("run", "p.yaml", "--var", "n=2")


def test_an_empty_file_waits_until_it_has_content(weir):
    pipeline(weir, DATABASE, more="query: SELECT id FROM a\n")
    weir.write("in/a.csv", "")
    assert weir("run", "p.yaml").err == ""
    drop(weir, "a", 1)
    weir("run", "p.yaml")
    assert in_database(weir) == [1]
