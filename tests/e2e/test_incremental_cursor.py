"""`cursor`: each row once, at the boundary too; backfills; many tables."""

import json

import pytest
from services.database import PASSWORD


def make(database, *rows, table="src"):
    moment = "DATETIME(6)" if database.kind in ("mariadb", "mysql") else "TIMESTAMP"
    database.sql(f"CREATE TABLE {table} (id INTEGER, at {moment})")
    add(database, *rows, table=table)


def add(database, *rows, table="src"):
    values = [f"({n}, " + (f"'2024-01-01 {time}')" if time else "NULL)") for n, time in rows]
    database.sql(f"INSERT INTO {table} VALUES {', '.join(values)}")


def pipeline(weir, database, source="", sink=""):
    weir.write(
        "p.yaml",
        f"sources:\n  a: {{url: '{database.url}', table: src, cursor: at, {source}}}\n"
        f"sinks:\n  o: {{url: '{database.url}', table: dst, create: true, {sink}}}\n",
    )


def loaded(weir, database, *flags):
    assert weir("run", "p.yaml", *flags).err == ""
    return [int(n) for (n,) in database.sql("SELECT id FROM dst ORDER BY id")]


def test_ties_at_the_boundary_are_neither_lost_nor_repeated(weir, database):
    make(database, (1, "08:00:00"))
    pipeline(weir, database)
    assert loaded(weir, database) == [1]
    add(database, (2, "08:00:00"), (2, "08:00:00"))
    assert loaded(weir, database) == loaded(weir, database) == [1, 2, 2]
    add(database, (2, "08:00:00"), (3, "08:00:00.000001"))
    assert loaded(weir, database) == loaded(weir, database) == [1, 2, 2, 2, 3]
    assert "at = 2024-01-01T08:00:00.000001" in weir("state", "show", "p.yaml").out


def test_lookback_loads_a_late_commit_once(weir, database):
    make(database, (1, "08:30:00"), (2, "08:55:00"), (3, "09:00:00"))
    pipeline(weir, database, "lookback: 10m")
    loaded(weir, database)
    add(database, (4, "08:59:00"))
    assert loaded(weir, database) == loaded(weir, database) == [1, 2, 3, 4]
    pipeline(weir, database, "lookback: 2h")
    add(database, (5, "09:01:00"))
    assert loaded(weir, database) == loaded(weir, database) == [1, 2, 3, 4, 5]


def test_a_null_cursor_is_loaded_once(weir, database):
    make(database, (1, None))
    pipeline(weir, database)
    assert loaded(weir, database) == [1]
    add(database, (2, "08:00:00"))
    assert loaded(weir, database) == [1, 2]
    add(database, (3, None))
    assert loaded(weir, database) == loaded(weir, database) == [1, 2, 3]


def test_a_backfill_leaves_the_checkpoint_and_a_refresh_replaces(weir, database):
    make(database, (1, "07:00:00"), (2, "08:00:00"), (3, "09:00:00"))
    pipeline(weir, database)
    loaded(weir, database)
    database.sql("DELETE FROM dst")
    window = ["--from", "2024-01-01T08:00:00", "--until", "2024-01-01 09:00:00"]
    assert loaded(weir, database, *window) == loaded(weir, database) == [2]
    assert loaded(weir, database, "--full-refresh") == loaded(weir, database) == [1, 2, 3]


def test_a_new_column_does_not_make_old_rows_new(weir, postgresql):
    make(postgresql, (1, "08:00:00"))
    pipeline(weir, postgresql, sink="new_columns: add")
    loaded(weir, postgresql)
    postgresql.sql("ALTER TABLE src ADD note TEXT DEFAULT 'x'")
    add(postgresql, (2, "08:00:00"))
    assert loaded(weir, postgresql) == loaded(weir, postgresql) == [1, 2]


def test_text_that_spells_times_is_ordered_as_times(weir, sqlite):
    sqlite.sql(
        "CREATE TABLE src (id INTEGER, at TEXT); INSERT INTO src VALUES (1, '2024-01-01T08:00')"
    )
    pipeline(weir, sqlite, "lookback: 1m")
    loaded(weir, sqlite)
    add(sqlite, (2, "09:00:00"))
    assert loaded(weir, sqlite) == loaded(weir, sqlite) == [1, 2]


def test_a_large_integer_cursor_keeps_every_digit_and_a_small_state(weir, postgresql):
    base = 2**62
    postgresql.sql(
        f"CREATE TABLE src AS SELECT n AS id, {base} + n AS at FROM generate_series(1, 200000) n"
    )
    pipeline(weir, postgresql, "lookback: 5")
    weir("run", "p.yaml")
    postgresql.sql(f"INSERT INTO src VALUES (0, {base + 200001})")
    weir("run", "p.yaml")
    assert postgresql.sql("SELECT count(*), count(DISTINCT id) FROM dst") == [("200001", "200001")]
    assert int(postgresql.value("SELECT length(value) FROM _weir_state")) < 1000


def test_another_password_is_the_same_source_and_is_not_stored(weir, postgresql):
    make(postgresql, (1, "08:00:00"))
    weir.write(
        "p.yaml",
        "sources: {a: {url: '${U}', table: src, cursor: at}}\nsinks: {o: '${run_id}.csv'}\n",
    )
    weir("run", "p.yaml", env={"U": postgresql.url})
    bare = postgresql.url.replace(f":{PASSWORD}@", "@")
    weir("run", "p.yaml", env={"U": bare, "PGPASSWORD": PASSWORD})
    assert len(list(weir.folder.glob("*.csv"))) == 1
    assert PASSWORD.encode() not in (weir.folder / ".weir/state.db").read_bytes()


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_each_of_many_tables_has_its_own_result(weir, mariadb, request, target):
    copy = request.getfixturevalue(target)
    for name in ("t_a", "t_b", "other"):
        make(mariadb, (1, "08:00:00"), table=name)
    mariadb.sql("CREATE TABLE t_c (id INTEGER); INSERT INTO t_c VALUES (7)")
    text = f"""
sources:
  a: {{url: '{mariadb.url}', cursor: at, tables: ['t_*', MORE]}}
sinks:
  db: {{url: '{copy.url}', table: 'copy_{{table}}', create: true}}
  files: 'out/{{table}}/${{run_id}}.csv'
report: r.json
"""
    weir.write("p.yaml", text.replace("MORE", "t_a"))
    assert "table t_c" in weir.fails("run", "p.yaml")
    results = json.loads((weir.folder / "r.json").read_text())["tables"]
    assert {t["name"]: t["status"] for t in results} == {"t_a": "ok", "t_b": "ok", "t_c": "failed"}
    weir.write("p.yaml", text.replace("MORE", "{name: t_c, cursor: id}"))
    add(mariadb, (2, "08:00:00"), table="t_b")
    weir("run", "p.yaml")
    counts = [copy.value(f"SELECT count(*) FROM copy_t_{name}") for name in "abc"]
    assert counts == ["1", "2", "1"]
    assert len(list(weir.folder.glob("out/t_?/*.csv"))) == 4


def test_a_tables_name_chooses_no_path(weir, sqlite):
    sqlite.sql('CREATE TABLE "../x" (n INTEGER); CREATE TABLE ".." (n INTEGER)')
    text = f"sources: {{a: {{url: '{sqlite.url}', tables: ['**']}}}}\nsinks: {{o: 'd/{{table}}/a.csv'}}\n"
    weir.write("job/p.yaml", text)
    weir("run", "job/p.yaml")
    assert (
        len(list(weir.folder.glob("job/d/*/a.csv"))) == len(list(weir.folder.rglob("a.csv"))) == 2
    )


@pytest.mark.parametrize(("mode", "value"), [("append", "old"), ("upsert", "new")])
def test_a_row_changed_under_a_cursor_that_stays_is_still_one_row(weir, database, mode, value):
    database.sql("CREATE TABLE src (id INTEGER PRIMARY KEY, at INTEGER, v TEXT)")
    database.sql("INSERT INTO src VALUES (1, 5, 'old')")
    pipeline(weir, database, sink=f"mode: {mode}, key: id")
    loaded(weir, database)
    database.sql("UPDATE src SET v = 'new'")
    database.sql("INSERT INTO src VALUES (2, 5, 'tie')")
    assert loaded(weir, database) == loaded(weir, database) == [1, 2]
    assert [v for (v,) in database.sql("SELECT v FROM dst ORDER BY id")] == [value, "tie"]


def test_with_nothing_new_a_file_of_the_same_name_is_no_fault(weir, sqlite):
    make(sqlite, (1, "08:00:00"))
    source = f"sources: {{a: {{url: '{sqlite.url}', table: src, cursor: at}}}}\n"
    weir.write("p.yaml", source + "sinks: {o: 'out/${today}.csv'}\n")
    weir("run", "p.yaml")
    assert weir("run", "p.yaml").err == ""
    (written,) = (weir.folder / "out").iterdir()
    assert written.read_text() == "id,at\n1,2024-01-01T08:00:00\n"


def test_a_failure_names_the_tables_that_were_committed(weir, sqlite):
    make(sqlite, (1, "08:00:00"))
    source = f"sources: {{a: {{url: '{sqlite.url}', tables: [missing, src]}}}}\n"
    weir.write("p.yaml", source + "sinks: {o: 'out/{table}.csv'}\nreport: r.json\n")
    assert "1 rows of src were committed" in weir.fails("run", "p.yaml")
    assert "of src were committed" in json.loads((weir.folder / "r.json").read_text())["error"]
