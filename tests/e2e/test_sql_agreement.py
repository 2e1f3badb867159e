"""The engine's results against its own with optimisations off, and against DuckDB's and SQLite's."""

import json
import os
import sqlite3

import duckdb
import pyarrow.parquet as pq
import pytest
from sql_queries import Queries, write_table

OPTIMISATIONS = ["pushdown", "vectors", "hashagg", "hashjoin", "pipelines", "sorting"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    write_table(folder / "a.parquet", 200, seed=1)
    write_table(folder / "b.parquet", 30, seed=2)
    return folder


def sources(folder):
    return ["-f", folder / "a.parquet", "-f", folder / "b.parquet"]


def as_multiset(rows):
    """Minus zero and zero are equal, so either may stand for a group."""
    return sorted(json.dumps(row, default=str).replace("-0.0", "0.0") for row in rows)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEIR_SQL_SEEDS", 8))))
def test_random_queries_give_the_same_rows_with_each_optimisation_off(weir, folder, seed):
    queries = Queries(seed)
    for number in range(12):
        query, ordered = queries.next()
        arguments = [*sources(folder), "-q", query]
        expected = weir.rows(*arguments, env={"WEIR_SQL_DISABLE": "all"})
        for disabled, limit in [("", "1GB"), ("", "1KB"), (OPTIMISATIONS[number % 6], "1GB")]:
            env = {"WEIR_SQL_DISABLE": disabled}
            rows = weir.rows(*arguments, "--memory-limit", limit, env=env)
            if ordered:
                assert rows == expected, (query, disabled, limit)
            assert as_multiset(rows) == as_multiset(expected), (query, disabled, limit)


@pytest.mark.parametrize("seed", range(int(os.environ.get("WEIR_SQL_SEEDS", 8))))
def test_random_range_joins_give_the_same_rows_without_their_index(weir, folder, seed):
    queries = Queries(seed)
    for number in range(8):
        query = queries.range_join()
        arguments = [*sources(folder), "-q", query]
        expected = weir.rows(*arguments, env={"WEIR_SQL_DISABLE": "hashjoin"})
        assert weir.rows(*arguments) == expected, query
        if number == 0:
            assert weir.rows(*arguments, "--memory-limit", "1KB") == expected, query


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, price * rate, price + rate, price - n, -price, abs(rate) FROM a",
        "SELECT id FROM a WHERE price > rate AND price <> 2.25 OR rate = n",
        "SELECT id, round(rate, 0), floor(price), ceil(price), round(f, 1), n / 4 FROM a",
        "SELECT s, sum(price), avg(n), min(ts), max(d), count(DISTINCT t) FROM a GROUP BY s",
        "SELECT n, sum(price * 2) p FROM a GROUP BY n HAVING sum(price) > 1.5 ORDER BY p, n",
        "SELECT ok, median(f), round(stddev(f), 9), round(var_pop(n), 9) FROM a GROUP BY ok",
        "SELECT bool_and(ok), bool_or(ok), count(*) FILTER (WHERE f > 1) FROM a GROUP BY d",
        "SELECT a.id, b.id FROM a JOIN b ON a.price = b.rate",
        "SELECT a.id, b.id FROM a LEFT JOIN b ON a.ts = b.d AND a.n > b.n",
        "SELECT n, a.id, b.id FROM a FULL JOIN b USING (n)",
        "SELECT a.id, b.id, c.id FROM a LEFT JOIN (b JOIN b c ON b.s = c.t) ON a.n = c.n",
        "SELECT id FROM a WHERE n NOT IN (SELECT n FROM b WHERE n > 0)",
        "SELECT id, n IN (SELECT small FROM b) FROM a",
        "SELECT id, (SELECT sum(b.price) FROM b WHERE b.s = a.s) FROM a",
        "SELECT n, (SELECT count(*) FROM b WHERE b.n = a.n) FROM a GROUP BY n",
        "SELECT id FROM a WHERE price > (SELECT avg(price) FROM a)",
        "SELECT id, sum(price) OVER (PARTITION BY s ORDER BY id ROWS 2 PRECEDING) FROM a",
        "SELECT id, avg(f) OVER w, median(f) OVER w, max(ts) OVER w FROM a "
        "WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 1 FOLLOWING)",
        "SELECT id, lag(price, 2, 0) OVER (ORDER BY id), rank() OVER (ORDER BY rate NULLS LAST) "
        "FROM a",
        "SELECT s, sum(sum(n)) OVER (ORDER BY s NULLS FIRST) FROM a GROUP BY s",
        "SELECT price FROM a UNION SELECT rate FROM b EXCEPT SELECT n FROM b",
        "SELECT s, d FROM a INTERSECT SELECT t, d FROM b",
        "SELECT id FROM a ORDER BY price DESC NULLS LAST, s NULLS FIRST, id LIMIT 15 OFFSET 3",
        "SELECT year(ts), quarter(ts), week(ts), dayofweek(d), dayofyear(d), hour(ts), "
        "date_trunc('week', ts), date_trunc('hour', ts), CAST(ts AS DATE), d + 40 FROM a",
        "SELECT md5(s), sha256(t), split_part(s, ' ', 2), regexp_replace(s, '[ab]', '-', 'g'), "
        "regexp_extract(s, '(l.)n', 1) FROM a WHERE s IS NOT NULL",
    ],
)
def test_queries_agree_with_duckdb(weir, folder, query):
    weir("run", *sources(folder), "-q", query, "-e", "out.parquet")
    with duckdb.connect(config={"threads": 1}) as peer:
        for name in "ab":
            peer.register(name, pq.read_table(folder / f"{name}.parquet"))
        expected = peer.execute(query).fetchall()
    columns = pq.read_table(weir.folder / "out.parquet").columns
    rows = list(zip(*(column.to_pylist() for column in columns), strict=True))
    if " LIMIT " not in query:
        rows, expected = (
            sorted(side, key=lambda row: [(value is None, value) for value in row])
            for side in (rows, expected)
        )
    assert expected
    assert rows == expected


@pytest.mark.parametrize(
    "query",
    [
        "SELECT s, id, max(id * 7 % 201) FROM a GROUP BY s",
        "SELECT n, group_concat(id, '-'), total(f), json_group_array(t) FROM a GROUP BY n",
        "SELECT n % 3 AS k, count(*) FROM a WHERE k > 0 GROUP BY k HAVING k < 2",
        "SELECT s COLLATE NOCASE, count(*) FROM a GROUP BY 1 ORDER BY 1 DESC",
        "SELECT DISTINCT s COLLATE RTRIM FROM a",
        "SELECT DISTINCT n, s FROM a",
        "SELECT id FROM a ORDER BY s COLLATE NOCASE, n DESC LIMIT 4, 30",
        "SELECT min(s COLLATE NOCASE), count(DISTINCT s COLLATE NOCASE) FROM a WHERE s > 'A'",
        "SELECT * FROM b NATURAL JOIN (SELECT id, n FROM b) ORDER BY id",
        "SELECT * FROM b RIGHT JOIN a USING (id, n) ORDER BY id",
        "SELECT id FROM a WHERE (n, s) > (2, 'a') AND (n, id) <> (SELECT n, id FROM b)",
        "SELECT id FROM a WHERE (n, s) NOT IN (SELECT n, s FROM b WHERE n IS NOT NULL)",
        "SELECT id FROM a WHERE n IN (SELECT n FROM b WHERE b.s = a.s)",
        "SELECT (SELECT max(a.id) FROM b) FROM a",
        "SELECT (WITH c AS (SELECT id FROM b WHERE n = a.n) SELECT min(id) FROM c) FROM a",
        "SELECT (SELECT id FROM b WHERE b.n = a.n ORDER BY f DESC, id LIMIT 1) FROM a",
        "SELECT CASE n + 1 WHEN 1 THEN 'one' WHEN 2 THEN 'two' END, nullif(n, 2), iif(n, 1, 2), "
        "max(n, id), n << 2 | 1, ~n, -n, n ISNULL, n NOT NULL, n IS NOT DISTINCT FROM 1 FROM a",
        "SELECT substr(s, 2), substr(s, 3, 2), substr(s, -3, 2), length(s), trim(s, 'a'), "
        "instr(s, 'b'), s GLOB '[a-b]*', s NOT LIKE '_b', printf('%5.1f|%s', f, s), hex(s) FROM a",
        "SELECT ntile(4) OVER w, nth_value(s, 2) OVER (w ROWS 3 PRECEDING), cume_dist() OVER w, "
        "sum(n) OVER (ORDER BY n RANGE BETWEEN 1 PRECEDING AND 1 FOLLOWING EXCLUDE TIES) "
        "FROM a WINDOW w AS (ORDER BY id) ORDER BY id",
        "WITH RECURSIVE up(id, path) AS (SELECT 29, '' UNION ALL SELECT b.id >> 1, "
        "path || b.id || '>' FROM b JOIN up ON b.id = up.id WHERE b.id > 0) SELECT path FROM up",
        "WITH c(x) AS (VALUES (1), (5) UNION SELECT x * 3 % 7 FROM c ORDER BY 1 DESC) "
        "SELECT x FROM c",
        "SELECT b.id, e.key, e.value FROM b, json_each(json_array(b.n, b.id)) e WHERE e.value > 3",
        'SELECT fullkey, type FROM json_tree(\'{"a": [1, {"b": null}]}\')',
        "SELECT json_set('{}', '$.n', n, '$.s', json_array(s)) ->> '$.s[0]' FROM b",
        "SELECT strftime('%d/%m/%Y %H:%M:%S', ts), strftime('%j %w', ts), julianday(ts), "
        "unixepoch(ts), datetime(ts, 'start of month', '+36 hours'), time(ts) FROM a",
    ],
)
def test_sqlites_own_grammar_means_what_it_does_there(weir, folder, query):
    peer = sqlite3.connect(":memory:")
    views = ""
    for name in "ab":
        rows = pq.read_table(folder / f"{name}.parquet", columns=["id", "n", "f", "s", "t", "ts"])
        peer.execute(f"CREATE TABLE {name} (id, n, f, s, t, ts)")
        peer.executemany(
            f"INSERT INTO {name} VALUES (:id, :n, :f, :s, :t, :ts)",
            [row | {"ts": row["ts"] and row["ts"].isoformat()} for row in rows.to_pylist()],
        )
        views += f"CREATE TEMP VIEW {name} AS SELECT id, n, f, s, t, ts FROM {name};"
    expected = peer.execute(query).fetchall()
    peer.close()
    rows = [
        tuple(
            json.dumps(value, separators=",:", ensure_ascii=False)
            if isinstance(value, list)
            else value
            for value in row.values()
        )
        for row in weir.rows(*sources(folder), "-q", views + query)
    ]
    assert expected
    assert rows == expected
