"""Queries over more rows than fit in memory, or than a nested loop could finish."""

import json
import signal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

ROWS = 60_000


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("scale") / "t.csv"
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute(
            f"""COPY (SELECT i AS id, i * 7919 % 20011 AS k, i % 3 AS g,
                      nullif('name ' || i * 31 % 40009, 'name 5') AS s
                      FROM range({ROWS}) AS numbers(i)) TO '{path}'"""
        )
    return path


def assert_agrees(weir, table, sql, *arguments):
    done = weir("run", "-f", table, "-q", sql, "-e", "out.parquet", "--verbose", *arguments)
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute(f"CREATE TABLE t AS FROM '{table}'")
        expected = peer.execute(sql).fetchall()
    columns = pq.read_table(weir.folder / "out.parquet").columns
    assert list(zip(*(column.to_pylist() for column in columns), strict=True)) == expected
    return done.err


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT id, s FROM t ORDER BY s DESC NULLS LAST, id",
        "SELECT id FROM t ORDER BY k, id DESC LIMIT 30000 OFFSET 7",
        "SELECT k, count(*), sum(id), max(s), median(id), count(DISTINCT s) FROM t GROUP BY k "
        "ORDER BY k",
        "SELECT count(DISTINCT s), count(DISTINCT id) FROM t",
        "SELECT a.id, b.s FROM t a LEFT JOIN t b ON b.k = a.id AND b.g < 2 ORDER BY 1, b.id",
        "SELECT count(*), count(a.id), count(b.id) FROM t a FULL JOIN t b ON a.k = b.id + 9",
        "SELECT count(*) FROM t WHERE s IN (SELECT 'name ' || (id * 2) FROM t)",
    ],
)
def test_spilling_gives_the_same_rows(weir, table, sql):
    log = assert_agrees(weir, table, sql, "--memory-limit", "1MB", "--threads", "3")
    assert "spilling" in log


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM t a JOIN t b ON upper(b.s) = upper(a.s)",
        "SELECT count(*) FROM t a, t b, t c WHERE c.id = a.k AND b.id = c.k + 0.0",
        "WITH m AS (SELECT k, max(id) AS top FROM t GROUP BY k) "
        "SELECT sum(id) FROM t JOIN m ON top = id RIGHT JOIN (SELECT 1 AS g) one USING (g)",
        "SELECT count(*) FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.k * 2 = a.id)",
        "SELECT count(*) FROM t a WHERE id > (SELECT avg(id) FROM t b WHERE b.g = a.g)",
        "SELECT count(*) FROM t a JOIN t b ON nullif(a.g, a.g) = nullif(b.g, b.g)",
        "WITH RECURSIVE r(n) AS (SELECT 59000 UNION ALL SELECT id + 1 FROM t JOIN r ON id = n) "
        "SELECT max(n) FROM r",
    ],
)
def test_look_ups_are_not_nested_loops(weir, table, sql):
    """Each would take billions of steps, and so run out of time."""
    assert_agrees(weir, table, sql, "--timeout", 60)


@pytest.fixture(scope="module")
def intervals(tmp_path_factory):
    """The first spans all the others, which defeats a plain running maximum."""
    path = tmp_path_factory.mktemp("intervals") / "t.parquet"
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute(
            f"""COPY (SELECT i AS id, nullif(i * 31 % 100003, 7) AS x, i * 7919 % 100003 AS lo,
                      CASE i WHEN 0 THEN 100003 ELSE lo + i % 4 END AS hi
                      FROM range(100000) AS numbers(i)) TO '{path}'"""
        )
    return path


TOTALS = "SELECT count(*), count(b.id), sum(a.id * b.id % 1009) FROM"


@pytest.mark.parametrize(
    "join",
    [
        "t a JOIN t b ON a.x BETWEEN b.lo AND b.hi",
        "t a LEFT JOIN t b ON a.x >= b.lo AND a.x < b.hi AND b.id > 0",
        "t b LEFT JOIN t a ON a.x >= b.lo AND a.x < b.hi",
        "t a, t b WHERE b.x BETWEEN a.x - 5 AND a.x + 5",
        "t a, t c, t b WHERE a.lo BETWEEN b.x AND b.x + 1 AND c.x > b.id AND c.x < b.id + 2",
    ],
)
def test_range_joins_are_not_nested_loops(weir, intervals, join):
    assert_agrees(weir, intervals, f"{TOTALS} {join}", "--timeout", 60)


@pytest.mark.parametrize(
    ("sql", "joined"),
    [
        (
            "SELECT sum((SELECT count(*) FROM t b WHERE a.x BETWEEN b.lo AND b.hi)) FROM t a",
            "SELECT count(*) FROM t a JOIN t b ON a.x BETWEEN b.lo AND b.hi",
        ),
        (
            "SELECT count(*) FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.lo > a.id + 50000)",
            "SELECT count(*) FROM t WHERE id + 50000 < (SELECT max(lo) FROM t)",
        ),
        (
            "SELECT count(*) FROM t a WHERE EXISTS (SELECT 1 FROM t b WHERE b.x = a.id "
            "OR b.hi = a.id + 60000)",
            "SELECT count(*) FROM t WHERE id IN (SELECT x FROM t UNION SELECT hi - 60000 FROM t)",
        ),
        (
            "SELECT count(*) OVER () FROM t a LEFT JOIN t b ON b.x BETWEEN a.x AND a.x + 1 LIMIT 1",
            "SELECT count(*) FROM t a LEFT JOIN t b ON b.x BETWEEN a.x AND a.x + 1",
        ),
    ],
)
def test_ranges_are_looked_up_where_sqlite_runs_the_query(weir, intervals, sql, joined):
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute(f"CREATE TABLE t AS FROM '{intervals}'")
        expected = peer.execute(joined).fetchall()
    rows = weir.rows("-f", intervals, "-q", sql, "--timeout", 60)
    assert [tuple(row.values()) for row in rows] == expected


def test_joins_on_alternatives_are_not_nested_loops(weir, intervals):
    """DuckDB would compare every pair, so it is given a union, which also has each pair once."""
    branches = ["a.lo = b.lo", "a.hi = b.hi", "a.x = b.id"]
    select = "SELECT a.id AS a, b.id AS b FROM t a JOIN t b ON "
    totals = "SELECT count(*) AS n, sum(a * b % 1009) AS total FROM ({})"
    with duckdb.connect(config={"threads": 1}) as peer:
        peer.execute(f"CREATE TABLE t AS FROM '{intervals}'")
        union = " UNION ".join(select + branch for branch in branches)
        count, total = peer.execute(totals.format(union)).fetchone()
    sql = totals.format(select + " OR ".join(branches))
    assert weir.rows("-f", intervals, "-q", sql, "--timeout", 60) == [{"n": count, "total": total}]


def test_rows_keep_their_order_at_any_thread_count(weir, table):
    sql = "SELECT DISTINCT k, hex(g) AS h FROM t WHERE id % 5 > 0"
    expected = dict.fromkeys((i * 7919 % 20011, f"3{i % 3}") for i in range(ROWS) if i % 5)
    for threads in [1, 4]:
        rows = weir.rows("-f", table, "-q", sql, "--threads", threads)
        assert [(row["k"], row["h"]) for row in rows] == list(expected)


def test_a_limit_stops_before_later_bad_rows(weir):
    weir.write("t.csv", "n,s\n1,5\n2,6\n3,x\n" + "4,y\n" * 1_000_000 + "5,too,many\n")
    for sql in [
        "SELECT s + 0 AS s FROM t LIMIT 2",
        "SELECT s + 0 AS s FROM (SELECT * FROM t) WHERE n < 4 LIMIT 2",
    ]:
        assert weir.rows("-f", "t.csv", "-q", sql) == [{"s": 5}, {"s": 6}]
    assert len(weir.rows("-f", "t.csv", "-q", "SELECT DISTINCT n FROM t LIMIT 4")) == 4
    assert "1000005" in weir.fails("run", "-f", "t.csv", "-q", "SELECT count(*) FROM t")


ENDLESS = "WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r)"


def test_a_limit_ends_an_endless_recursion(weir):
    rows = weir.rows("-q", f"{ENDLESS} SELECT n FROM r WHERE n % 5000 = 0 LIMIT 2")
    assert rows == [{"n": 5000}, {"n": 10000}]


def test_an_endless_query_can_be_interrupted(weir):
    with weir.start("run", "--verbose", "-q", f"{ENDLESS} SELECT group_concat('') FROM r") as run:
        try:
            while b"SQLite runs" not in (line := run.stderr.readline()):
                assert line
            run.send_signal(signal.SIGINT)
            run.communicate(timeout=60)
        finally:
            run.kill()
    assert run.returncode == 130


def test_filters_reach_the_source_through_subqueries(weir):
    pq.write_table(pa.table({"n": range(100_000)}), weir.folder / "t.parquet", row_group_size=1000)
    sql = (
        "WITH v AS (SELECT n AS m FROM t) SELECT count(*) AS n FROM v WHERE m BETWEEN 5000 AND 5010"
    )
    assert weir.rows("-f", "t.parquet", "-q", sql, "--report", "report.json") == [{"n": 11}]
    assert json.loads((weir.folder / "report.json").read_text())["rows_read"] <= 1000
