"""Every type at its extremes, into each database and out again."""

import datetime as dt
import json
import math
import random
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

TEXTS = ["", "NULL", "\\N", "a\tb\nc\r\\ '\"", "名前 🙂 ", "\\.", "x" * 70_000]
EARLY, LATE = dt.datetime(1, 1, 1), dt.datetime(9999, 12, 31, 23, 59, 59, 999999)
WIDE = Decimal("9" * 28 + "." + "9" * 10)
EXTREMES = {
    "flag": (pa.bool_(), [True, False]),
    **{
        f"i{bits}": (pa.type_for_alias(f"int{bits}"), [-(2 ** (bits - 1)), 2 ** (bits - 1) - 1])
        for bits in (8, 16, 32, 64)
    },
    **{
        f"u{bits}": (pa.type_for_alias(f"uint{bits}"), [0, 2**bits - 1]) for bits in (8, 16, 32, 64)
    },
    "f32": (pa.float32(), [3.4028234663852886e38, -1.401298464324817e-45, 16777215.0]),
    "f64": (pa.float64(), [1.7976931348623157e308, 5e-324, 0.1 + 0.2]),
    "price": (pa.decimal128(9, 2), [Decimal("9999999.99"), Decimal("-0.01"), Decimal("1.50")]),
    "wide": (pa.decimal128(38, 10), [WIDE, WIDE.copy_negate(), Decimal("1E-10"), Decimal(0)]),
    "day": (pa.date32(), [EARLY.date(), LATE.date()]),
    "clock": (pa.time64("us"), [EARLY.time(), LATE.time()]),
    "moment": (pa.timestamp("us"), [EARLY, LATE, dt.datetime(1969, 12, 31, 23, 59, 59, 1)]),
    "millis": (pa.timestamp("ms"), [dt.datetime(1969, 12, 31, 23, 59, 59, 1000)]),
    "zoned": (
        pa.timestamp("us", "UTC"),
        [EARLY.replace(tzinfo=dt.UTC), LATE.replace(tzinfo=dt.UTC)],
    ),
    "uid": (pa.uuid(), [bytes(16), b"\xff" * 16]),
    "words": (pa.string(), TEXTS),
    "octets": (pa.binary(), [b"", bytes(range(256))]),
    "nested": (pa.list_(pa.string()), [[], ["a\\b", None, "é"]]),
}
ROWS = len(TEXTS) + 1
# What each database's own client shows for the second row.
SECOND = {
    "i64": str(2**63 - 1),
    "u64": str(2**64 - 1),
    "wide": f"-{WIDE}",
    "day": "9999-12-31",
    "clock": "23:59:59.999999",
    "uid": str(uuid.UUID(bytes=b"\xff" * 16)),
}


def plain(name, value):
    """A value, less the differences that come from a database lacking its type."""
    if name == "zoned" and value:
        return value.replace(tzinfo=None)
    if name == "nested" and isinstance(value, str):
        return json.loads(value)
    return str(value) if name == "uid" and value else value


def values_of(path):
    table = pq.read_table(path)
    return {name: [plain(name, v) for v in table[name].to_pylist()] for name in table.column_names}


@pytest.fixture
def extremes(weir):
    columns = {
        name: pa.array(values + [None] * (ROWS - len(values)), kind)
        for name, (kind, values) in EXTREMES.items()
    }
    pq.write_table(pa.table({"id": range(ROWS)} | columns), weir.folder / "in.parquet")
    return values_of(weir.folder / "in.parquet")


def dump(weir, database, table="t"):
    weir("db", "dump", "--db", database.url, "--table", table, "--output", "out.parquet")
    return values_of(weir.folder / "out.parquet")


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_every_type_survives_at_its_extremes(weir, database, extremes, mode):
    flags = ("--file", "in.parquet", "--create", "--key", "id", "--mode", mode)
    weir("import", database.url, "--table", "t", *flags)
    assert database.sql(f"SELECT {', '.join(SECOND)} FROM t WHERE id = 1") == [
        tuple(SECOND.values())
    ]
    for column in ("moment", "zoned"):
        shown = database.value(f"SELECT {column} FROM t WHERE id = 1").replace("T", " ")
        assert shown.startswith("9999-12-31 23:59:59.999999")
    assert database.sql("SELECT words FROM t WHERE id IN (2, 3, 4) ORDER BY id") == [
        (text,) for text in TEXTS[2:5]
    ]
    assert database.value("SELECT count(words) FROM t") == str(len(TEXTS))
    assert dump(weir, database) == extremes


def test_values_survive_a_copy_through_all_four_databases(
    weir, extremes, sqlite, postgresql, mariadb, mysql
):
    source = "in.parquet"
    for number, database in enumerate([postgresql, mariadb, sqlite, mysql, postgresql, sqlite]):
        weir("run", "-f", source, "-e", database.url, "--table", f"t{number}", "--create")
        source = f"{database.url}?table=t{number}"
    assert dump(weir, sqlite, "t5") == extremes


def test_a_sqlite_table_that_weir_made_reads_back_with_its_types(weir, sqlite, extremes):
    weir("import", sqlite.url, "--table", "t", "--file", "in.parquet", "--create")
    assert weir.types(sqlite.name) == weir.types("in.parquet")


def test_decimals_of_every_scale_are_exact(weir, database):
    chance = random.Random(1)
    digits = [chance.randrange(-(10**size) + 1, 10**size) for size in range(1, 39)] + [0, 10**37]
    columns = {
        f"s{scale}": [Decimal(f"{n}E-{scale}") for n in digits]
        for scale in (0, 1, 2, 3, 4, 5, 19, 30)
    }
    typed = {
        name: pa.array(values, pa.decimal128(38, int(name[1:]))) for name, values in columns.items()
    }
    pq.write_table(pa.table(typed), weir.folder / "in.parquet")
    weir("import", database.url, "--table", "t", "--file", "in.parquet", "--create")
    assert [tuple(map(Decimal, row)) for row in database.sql("SELECT * FROM t")] == list(
        zip(*columns.values())
    )
    assert dump(weir, database) == columns


def test_nan_and_infinity_are_kept_or_are_bad_rows(weir, database):
    pq.write_table(pa.table({"x": [math.nan, -math.inf, 1.0]}), weir.folder / "in.parquet")
    finite = database.kind in ("mysql", "mariadb")
    flags = ("--table", "t", "--file", "in.parquet", "--create", "--on-error", "skip")
    weir("import", database.url, *flags, code=int(finite))
    assert list(map(str, dump(weir, database)["x"])) == ["nan", "-inf", "1.0"][2 * finite :]


def test_the_tables_types_drive_the_parsing(weir, database):
    database.sql("CREATE TABLE t (s text, n int, flag boolean, d date)")
    weir.write("in.csv", "s,n,flag,d\n1.50,007,true,31.01.2024\n")
    weir("import", database.url, "--table", "t", "--file", "in.csv")
    assert database.sql("SELECT s, n, d FROM t WHERE flag") == [("1.50", "7", "2024-01-31")]


def test_sqlite_keeps_every_kind_of_value_in_one_column(weir, sqlite):
    sqlite.sql("""CREATE TABLE t (n INTEGER, x, at DATETIME);
        WITH RECURSIVE r(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM r WHERE i < 99999)
        INSERT INTO t SELECT 4, 1, '2024-01-31 10:00:00' FROM r;
        INSERT INTO t VALUES (4.5, 2.5, NULL), ('n/a', NULL, 'never')""")
    found = weir.rows("-f", sqlite.name)
    assert [row["n"] for row in found[-3:]] == ["4", "4.5", "n/a"]
    assert [(row["x"], row["at"]) for row in found[-2:]] == [(2.5, None), (None, "never")]
    assert len(found) == 100_001


def test_sqlite_affinity_alters_no_value(weir, sqlite):
    sqlite.sql("CREATE TABLE t (d DECIMAL(25,3), s STRING)")
    weir.write("in.csv", "d,s\n1.125,x\n91234567890123456.789,y\n1,007\n")
    flags = ("--table", "t", "--file", "in.csv", "--on-error", "skip")
    done = weir("import", sqlite.url, *flags, code=1)
    assert "would round it" in done.err and "turn it into a number" in done.err
    assert sqlite.sql("SELECT * FROM t") == [("1.125", "x")]


def test_postgresql_numeric_keeps_its_digits(weir, postgresql):
    postgresql.sql("""CREATE TABLE t (a numeric, b numeric, c numeric(60,2));
        INSERT INTO t VALUES (0.12345678901234567890, 'NaN', 1e50 + 1), (12.5, 1.50, 1)""")
    found = dump(weir, postgresql)
    assert found["a"] == [Decimal("0.12345678901234567890"), Decimal("12.5")]
    assert found["c"][0] == "1" + "0" * 49 + "1.00"
    weir("run", "-f", postgresql.url + "?table=t", "-e", postgresql.url, "--table", "u", "--create")
    assert postgresql.sql("SELECT * FROM t EXCEPT SELECT * FROM u") == []
    weir.write("in.csv", "c\n1.005\n")
    assert "decimals" in weir.fails("import", postgresql.url, "--table", "t", "--file", "in.csv")


def test_postgresql_types_that_only_the_server_knows_load_and_dump(weir, postgresql):
    postgresql.sql(r"""
        CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN price AS numeric(5,2) CHECK (VALUE > 0);
        CREATE TYPE pair AS (a int, b text);
        CREATE TABLE t (m mood, p price, tags text[], ip inet, span interval, r int4range, c char(3),
            two pair, raw bytea, doc json, at timestamptz, ok bool);
        INSERT INTO t VALUES ('glad', 1.5, '{a,"b \\c",NULL}', '10.0.0.1', '1 day 2 hours', '[1,5)', 'x',
            '(,)', '\x00ff5c', '{"b":1,"a":2}', '2024-01-31 10:00+01', true)""")
    [row] = weir.rows("-f", postgresql.url + "?table=t")
    assert (row["m"], row["ip"], row["two"], row["at"]) == (
        "glad",
        "10.0.0.1",
        "(,)",
        "2024-01-31T09:00:00Z",
    )
    weir("run", "-f", postgresql.url + "?table=t", "-e", postgresql.url, "--table", "u", "--create")
    assert postgresql.sql("TABLE u") == postgresql.sql("TABLE t")
    assert postgresql.sql("SELECT pg_typeof(m), pg_typeof(tags) FROM u") == [("mood", "text[]")]

    rows = [{"m": "sad", "tags": ['q"', None]}, {"m": "meh"}, {"p": 1.005}, {"p": -1}, {"ip": "x"}]
    weir.write("in.jsonl", "\n".join(map(json.dumps, rows)))
    done = weir(
        "import", postgresql.url, "--table", "t", "--file", "in.jsonl", "--on-error", "skip", code=1
    )
    assert all(
        f"(row {row}), column {column}" in done.err
        for row, column in [(2, "m"), (3, "p"), (4, "p"), (5, "ip")]
    )
    assert postgresql.sql("SELECT tags[1] FROM t WHERE m = 'sad'") == [('q"',)]


def test_postgresql_infinity_is_a_bad_row(weir, postgresql):
    query = "SELECT n, at::timestamp FROM (VALUES (1, '2024-01-31'), (2, 'infinity')) AS v (n, at)"
    assert "infinity" in weir.fails("db", "query", query, "--db", postgresql.url)
    done = weir(
        "db",
        "query",
        query,
        "--db",
        postgresql.url,
        "--on-error",
        "skip",
        "--error-log",
        "bad.jsonl",
        code=1,
    )
    assert json.loads(done.out) == {"n": 1, "at": "2024-01-31T00:00:00"}
    logged = json.loads((weir.folder / "bad.jsonl").read_text())
    assert (logged["row"], logged["record"]) == (2, {"n": 2, "at": "infinity"})


def test_identity_and_generated_columns_survive_a_reload(weir, postgresql):
    postgresql.sql("""CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, n int,
        twice int GENERATED ALWAYS AS (n * 2) STORED)""")
    for mode, row in [("append", "5,1,2"), ("upsert", "6,2,4")]:
        weir.write("in.csv", f"id,n,twice\n{row}\n")
        done = weir("import", postgresql.url, "--table", "T", "--file", "in.csv", "--mode", mode)
        assert "twice" in done.err
    assert postgresql.sql("TABLE t") == [("5", "1", "2"), ("6", "2", "4")]


@pytest.fixture(params=["mariadb", "mysql"])
def either_mysql(request):
    return request.getfixturevalue(request.param)


def test_mysql_oddities_are_kept_or_are_bad_rows(weir, either_mysql):
    database = either_mysql
    database.sql("""SET sql_mode = '';
        CREATE TABLE t (flag tinyint(1), big bigint unsigned, bits bit(10), y year, e enum('a','2'),
            f float, d date, span time, huge decimal(65,30));
        INSERT INTO t (flag, big, bits, y, e, f, huge) VALUES
            (5, 18446744073709551615, 1023, 2155, '2', 1234567.9, 1e-30), (0, 0, 0, 1901, 'a', 0, 0);
        INSERT INTO t (flag) VALUES (1), (NULL);
        INSERT INTO t (d, span) VALUES ('0000-00-00', NULL), (NULL, '-838:59:59')""")
    source = ("-f", database.url + "?table=t", "--on-error", "skip")
    found = weir.rows(*source, code=1, exact=True)
    assert [row["flag"] for row in found] == [5, 0, 1, None]
    first = [found[0][name] for name in ("big", "bits", "y", "e", "f", "huge")]
    assert first == [2**64 - 1, 1023, 2155, "2", Decimal("1234567.9"), Decimal("1E-30")]
    done = weir("run", *source, "-e", database.url, "--table", "u", "--create", code=1)
    assert "0000-00-00" in done.err and "-838:59:59" in done.err
    assert database.sql("SHOW COLUMNS FROM u") == database.sql("SHOW COLUMNS FROM t")
    shown = "SELECT flag, big, bits + 0, y, e, f + 0, huge FROM"
    assert database.sql(f"{shown} u") == database.sql(f"{shown} t LIMIT 4")


@pytest.mark.parametrize("local_infile", [0, 1])
def test_what_mysql_only_warns_of_is_a_bad_row(weir, either_mysql, local_infile):
    database = either_mysql
    before = database.value("SELECT @@local_infile")
    database.sql("""CREATE TABLE t (id int PRIMARY KEY, m mediumint, e enum('a','b'), y year,
        s varchar(9) CHARACTER SET latin1, raw blob)""")
    bad = ["1,9000000,,,,", "2,,c,,,", "3,,2,,,", "4,,,24,,", "5,,,,名,", "6,,,,,"]
    weir.write(
        "in.csv", "\n".join(["id,m,e,y,s,raw", "6,1,a,2024,é'\\,/1wJCg==", *bad, "1,,,,NULL,"])
    )
    database.sql(f"SET GLOBAL local_infile = {local_infile}")
    try:
        flags = ("--file", "in.csv", "--on-error", "skip", "--error-log", "bad.jsonl", "--verbose")
        done = weir("import", database.url, "--table", "t", *flags, code=1)
    finally:
        database.sql(f"SET GLOBAL local_infile = {before}")
    assert ("LOAD DATA" in done.err) == bool(local_infile)
    log = [json.loads(line) for line in (weir.folder / "bad.jsonl").read_text().splitlines()]
    assert [(entry["row"], entry["column"]) for entry in log] == list(
        enumerate(["m", "e", "e", "y", "s", "id"], 2)
    )
    assert database.sql("SELECT id, concat(s, '.'), hex(raw) FROM t ORDER BY id") == [
        ("1", "NULL.", None),
        ("6", "é'\\.", "FF5C090A"),
    ]
