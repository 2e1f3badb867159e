"""Queries, dumps, hints and snapshots."""

import json
import sqlite3
import subprocess
from contextlib import closing

import pyarrow.parquet as pq
import pytest

USERS = """
CREATE TABLE users (id int PRIMARY KEY, name varchar(9), status varchar(9));
INSERT INTO users VALUES (1, 'Ann', 'active'), (2, 'ann', 'gone'), (3, NULL, 'active'), (4, 'Éa', NULL);
"""


@pytest.fixture
def users(database):
    database.sql(USERS)
    return database


def query(weir, database, sql, *flags):
    lines = weir("db", "query", sql, "--db", database.url, *flags).out.splitlines()
    return [json.loads(line) for line in lines]


def test_query_gives_json_lines_or_the_format_asked_for(weir, users):
    sql = "SELECT id, name, id FROM users WHERE status = 'active' ORDER BY 1 DESC; -- ; done"
    assert query(weir, users, sql) == [
        {"id": 3, "name": None, "id_2": 3},
        {"id": 1, "name": "Ann", "id_2": 1},
    ]
    weir.write("q.sql", "SELECT count(*) AS n, ';' AS s FROM users WHERE id > :least -- few\n")
    flags = ("--query-file", "q.sql", "--db", users.url, "-p", "least=2", "--format-out", "csv")
    assert weir("db", "query", *flags).out == "n,s\n2,;\n"
    assert (
        weir("db", "query", "SELECT id FROM users WHERE id > 9", "--db", users.url, "-O", "csv").out
        == "id\n"
    )
    assert query(weir, users, "EXPLAIN SELECT * FROM users")


def test_dump_writes_a_table_or_a_query(weir, users):
    weir("db", "dump", "--db", users.url, "--table", "users", "--output", "users.parquet")
    assert pq.read_table(weir.folder / "users.parquet")["name"].to_pylist() == [
        "Ann",
        "ann",
        None,
        "Éa",
    ]
    flags = ("--output", "ids", "--to", "csv", "--batch-size", "2")
    weir("db", "dump", "--db", users.url, "--query", "SELECT id FROM users ORDER BY id", *flags)
    assert (weir.folder / "ids").read_text() == "id\n1\n2\n3\n4\n"
    assert "did you mean users" in weir.fails(
        "db", "dump", "--db", users.url, "--table", "user", "--output", "x.csv"
    )


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM users",
        "DELETE FROM users RETURNING id",
        "DROP TABLE users",
        "COMMIT; DELETE FROM users",
        "WITH gone AS (DELETE FROM users RETURNING id) SELECT * FROM gone",
    ],
)
def test_a_query_cannot_write(weir, users, sql):
    weir.fails("db", "query", sql, "--db", users.url)
    assert users.value("SELECT count(*) FROM users") == "4"


def test_a_function_that_writes_is_refused_too(weir, postgresql, mariadb):
    body = "DELETE FROM users; RETURN 1; END"
    postgresql.sql(USERS + f"CREATE FUNCTION wipe() RETURNS int LANGUAGE plpgsql AS 'BEGIN {body}'")
    mariadb.sql(USERS + f"DELIMITER //\nCREATE FUNCTION wipe() RETURNS int BEGIN {body}//")
    for database in (postgresql, mariadb):
        assert "read" in weir.fails("db", "query", "SELECT wipe()", "--db", database.url).lower()
        assert database.value("SELECT count(*) FROM users") == "4"


@pytest.mark.parametrize(
    ("condition", "ids"),
    [
        ("name = 'ann'", [2]),
        ("name <> 'ann'", [1, 4]),
        ("name > 'B'", [2, 4]),
        ("name IN ('Éa', '名', 'O''\\')", [4]),
        ("name IS NULL AND id >= 3", [3]),
    ],
)
def test_filters_mean_the_same_under_any_collation(weir, users, condition, ids):
    found = weir.rows(
        "-f", users.url + "?table=users", "-q", f"SELECT id FROM users WHERE {condition}"
    )
    assert [row["id"] for row in found] == ids


def test_columns_filters_and_limits_reach_the_server(weir, database):
    weir.write("in.csv", "id,pad\n" + "".join(f"{i},{'x' * 200}\n" for i in range(9000)))
    weir("import", database.url, "--table", "t", "--file", "in.csv", "--create")
    for sql, ids in [("WHERE id > 8997", [8998, 8999]), ("LIMIT 2", [0, 1])]:
        flags = ("-q", f"SELECT id FROM t {sql}", "--report", "report.json")
        assert [row["id"] for row in weir.rows("-f", database.url + "?table=t", *flags)] == ids
        assert json.loads((weir.folder / "report.json").read_text())["rows_read"] == 2


def test_a_filter_reaches_a_table_that_had_to_be_sampled(weir, postgresql):
    postgresql.sql(
        "CREATE TABLE t AS SELECT i, i::numeric AS n FROM generate_series(1, 200000) AS i"
    )
    flags = ("-q", "SELECT n FROM t WHERE i = 199999", "--report", "report.json")
    assert weir.rows("-f", postgresql.url + "?table=t", *flags) == [{"n": 199999}]
    assert json.loads((weir.folder / "report.json").read_text())["rows_read"] == 1


def test_a_cursor_is_exact_to_the_microsecond(weir, database, tmp_path):
    moment = "datetime(6)" if database.kind in ("mysql", "mariadb") else "timestamp"
    database.sql(f"CREATE TABLE t (id int, at {moment})")
    source = {"url": database.url, "table": "t", "cursor": "at"}
    sink = {"url": "sqlite:///copy.db", "table": "t", "create": True}
    job = weir.write("job.yaml", json.dumps({"sources": {"t": source}, "sinks": {"t": sink}}))
    for number, fraction in enumerate(["000001", "000001", "000002"]):
        database.sql(f"INSERT INTO t VALUES ({number}, '2024-01-31 08:00:00.{fraction}')")
        weir("run", job)
    weir("run", job)
    assert [row["id"] for row in weir.rows("-f", "copy.db")] == [0, 1, 2]


def test_a_query_can_scan_a_cursors_new_rows_twice(weir, users):
    source = {"url": users.url, "table": "users", "cursor": "id"}
    sql = "SELECT id, (SELECT count(*) FROM users) AS n FROM users"
    sink = {"url": "sqlite:///copy.db", "table": "t", "create": True}
    job = weir.write(
        "job.yaml", json.dumps({"sources": {"users": source}, "query": sql, "sinks": {"t": sink}})
    )
    weir("run", job)
    users.sql("INSERT INTO users (id) VALUES (5)")
    weir("run", job)
    assert [row["n"] for row in weir.rows("-f", "copy.db")] == [4, 4, 4, 4, 1]


def test_tables_are_listed_for_a_pattern(weir, postgresql):
    postgresql.sql(USERS + 'CREATE SCHEMA sales; CREATE TABLE sales."Q.1" AS SELECT 1 AS n')
    source = {"url": postgresql.url, "tables": ["users", "sales.*"]}
    sink = {"url": "sqlite:///copy.db", "table": "{table}", "create": True}
    weir(
        "run",
        weir.write("job.yaml", json.dumps({"sources": {"all": source}, "sinks": {"all": sink}})),
    )
    assert "sales" in weir.fails("run", "-f", "copy.db")
    assert len(weir.rows("-f", "copy.db", "--source-table", "users")) == 4


def test_all_the_tables_of_a_pipeline_are_read_as_of_one_moment(weir, database):
    """The sink's file is locked, so the first tables wait there while all of them change."""
    names = [f"t{i}" for i in range(6)]
    if database.kind == "sqlite":
        database.sql("PRAGMA journal_mode = WAL")
    numbers = " UNION ALL ".join(f"SELECT {n} AS n" for n in range(50))
    rows = f"SELECT 1 AS v FROM ({numbers}) AS a, ({numbers}) AS b"
    database.sql(";".join(f"CREATE TABLE {name} AS {rows}" for name in names))
    sink = {"url": "sqlite:///copy.db", "table": "{table}", "create": True}
    spec = {"sources": {"all": {"url": database.url, "tables": names}}, "sinks": {"all": sink}}
    with closing(sqlite3.connect(weir.folder / "copy.db", isolation_level=None)) as copy:
        copy.execute("BEGIN IMMEDIATE")
        with weir.start("run", weir.write("job.yaml", json.dumps(spec)), "--verbose") as process:
            assert any(b"waiting for" in line for line in process.stderr)
            database.sql(";".join(f"UPDATE {name} SET v = 2" for name in names))
            copy.execute("ROLLBACK")
            process.communicate(timeout=60)
        assert process.returncode == 0
        assert {copy.execute(f"SELECT sum(v) FROM {name}").fetchone() for name in names} == {
            (2500,)
        }


def test_a_large_postgresql_table_is_read_in_order_from_one_snapshot(weir, postgresql):
    postgresql.sql(
        "CREATE TABLE t AS SELECT i, repeat('x', 900) AS pad FROM generate_series(1, 30000) AS i"
    )
    with weir.start("run", "-f", postgresql.url + "?table=t", "--threads", "3") as process:
        first = process.stdout.readline()
        postgresql.sql("DELETE FROM t WHERE i > 100; INSERT INTO t VALUES (0, 'new')")
        lines = process.stdout.read().splitlines()
    assert (first, process.returncode) == (b"i,pad\n", 0)
    assert [int(line.split(b",")[0]) for line in lines] == list(range(1, 30001))


def test_the_sources_in_one_postgresql_database_share_a_snapshot(weir, postgresql):
    sql = "SELECT pg_current_snapshot()::text AS seen"
    sources = {
        "a": {"url": postgresql.url, "query": sql},
        "pause": {"url": "-", "format": "csv"},
        "b": {"url": postgresql.url, "query": sql},
    }
    spec = {
        "sources": sources,
        "query": "SELECT a.seen = b.seen AS same FROM a, pause, b",
        "sinks": {"out": "out.csv"},
    }
    with weir.start(
        "run", weir.write("job.yaml", json.dumps(spec)), stderr=subprocess.STDOUT
    ) as process:
        while not postgresql.sql(
            "SELECT 1 FROM pg_stat_activity WHERE application_name = 'weir' AND backend_xmin IS NOT NULL"
        ):
            assert process.poll() is None
        postgresql.sql("CREATE TABLE later (n int)")
        process.communicate(b"n\n1\n", 60)
    assert (weir.folder / "out.csv").read_text() == "same\ntrue\n"


def test_a_sqlite_file_is_a_format_and_reading_creates_nothing(weir, sqlite):
    assert "no file" in weir.fails("db", "query", "SELECT 1", "--db", sqlite.url)
    assert list(weir.folder.iterdir()) == []
    assert query(weir, type(sqlite)("sqlite", ":memory:"), "SELECT 1 AS n") == [{"n": 1}]
    sqlite.sql("PRAGMA journal_mode = WAL;" + USERS)
    weir.write("data.bin", (weir.folder / "test.db").read_bytes())
    assert (
        len(weir.rows("-f", "data.bin"))
        == len(weir.rows("-f", "-", stdin=(weir.folder / "test.db").read_bytes()))
        == 4
    )
    sqlite.sql("CREATE TABLE other (n)")
    assert "other, users" in weir.fails("run", "-f", "test.db")
    assert "sqlite:///new.db" in weir.fails("run", "-f", "data.bin", "-e", "new.db")
    weir.fails("db", "query", "VACUUM INTO 'copy.db'", "--db", sqlite.url)
    assert sorted(path.name for path in weir.folder.iterdir()) == ["data.bin", "test.db"]


def test_a_failed_first_load_leaves_no_sqlite_file(weir):
    weir.write("jobs/in.csv", "id\n1\n1\n")
    job = "sources: {a: in.csv}\nsinks: {b: {url: 'sqlite:///new.db', table: t, create: true, key: [id]}}"
    weir.fails("run", weir.write("jobs/job.yaml", job))
    assert not list(weir.folder.rglob("new.db*"))
    weir.write("jobs/in.csv", "id\n1\n")
    weir("run", "jobs/job.yaml")
    assert weir.rows("-f", "sqlite:///jobs/new.db") == [{"id": 1}]


def test_a_large_copy_within_one_sqlite_file_does_not_wait_for_itself(weir, sqlite):
    sqlite.sql("""CREATE TABLE a AS WITH RECURSIVE r(i) AS
        (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 2500) SELECT i, zeroblob(9000) AS pad FROM r""")
    weir(
        "run", "-f", "test.db", "-e", sqlite.url, "--table", "b", "--create", "--lock-timeout", "0"
    )
    source = {"url": sqlite.url, "tables": ["a", "b"]}
    sink = {"url": sqlite.url, "table": "{table}2", "create": True, "lock_timeout": 0}
    weir(
        "run", weir.write("job.yaml", json.dumps({"sources": {"s": source}, "sinks": {"s": sink}}))
    )
    assert sqlite.sql("SELECT count(*), sum(length(pad)) FROM b2") == [("2500", "22500000")]
