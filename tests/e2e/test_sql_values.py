"""Types and digits survive a query, and what would change a value is an error."""

import datetime
import hashlib
import hmac
import math
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

MOMENT = datetime.datetime(2024, 1, 31, 10)
TYPED = pa.table(
    {
        "flag": [True, False],
        "tiny": pa.array([-128, 127], pa.int8()),
        "huge": pa.array([2**64 - 1, 2**63], pa.uint64()),
        "single": pa.array([0.1, 2.5], pa.float32()),
        "real": [0.1 + 0.2, math.inf],
        "exact": pa.array(
            [Decimal("91234567890123456789.001"), Decimal("91234567890123456789.002")],
            pa.decimal128(25, 3),
        ),
        "day": [datetime.date(1, 1, 1), datetime.date(9999, 12, 31)],
        "clock": pa.array([datetime.time(1, 2, 3, 4), datetime.time(0)], pa.time64("us")),
        "milli": pa.array([MOMENT, datetime.datetime(9999, 12, 31)], pa.timestamp("ms")),
        "nano": pa.array([1706695200000000001, -1], pa.timestamp("ns", "UTC")),
        "key": pa.array([uuid.UUID(int=7).bytes, uuid.UUID(int=2**127).bytes], pa.uuid()),
        "bytes": [b"\x00\x01\xff", b""],
        "text": ["a\x00b", ""],
        "nested": [{"p": Decimal("12345678901234567890.12"), "l": [1, 2]}, None],
    }
)


@pytest.fixture(params=["", "all"], ids=["on columns", "in SQLite"])
def query(request, weir):
    """Runs a query over the table `typed`, and gives its rows as lists."""
    pq.write_table(TYPED, weir.folder / "typed.parquet")
    weir.env["WEIR_SQL_DISABLE"] = request.param

    def rows(sql, *arguments):
        found = weir.rows("-f", "typed.parquet", "-q", sql, *arguments, exact=True)
        return [list(row.values()) for row in found]

    return rows


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM typed",
        "SELECT DISTINCT * FROM typed",
        "SELECT * FROM typed ORDER BY exact",
        "SELECT * FROM typed GROUP BY exact",
        "SELECT * FROM (SELECT * FROM typed UNION SELECT * FROM typed) ORDER BY tiny",
        "SELECT b.* FROM typed a FULL JOIN typed b USING (huge, key, nano, exact)",
        "SELECT {} FROM typed GROUP BY tiny",
    ],
)
def test_columns_keep_their_types_and_digits(weir, query, sql):
    sql = sql.format(", ".join(f"max({name}) AS {name}" for name in TYPED.column_names))
    weir("run", "-f", "typed.parquet", "-q", sql, "-e", "out.parquet")
    result = pq.read_table(weir.folder / "out.parquet")
    assert result.equals(pq.read_table(weir.folder / "typed.parquet"))


EXPRESSIONS = {
    "7 / 2, 7 div 2, div(-7, 2), -7 % 2, 5.5 % 2, 1 / 0, 1 % 0": "3.5,3,-3,-1,1.5,,",
    "-9223372036854775808, 9223372036854775808 + 1": "-9223372036854775808,9223372036854775809",
    "0.1 + 0.2, 0.1234567890123456789 + 1": "0.30000000000000004,1.1234567890123456789",
    "'3' + 4, ' 3.5' * 2, '1' = 1, 'a' = 1": "7,7.0,true,false",
    "exact + 0.0001, exact * 2": "91234567890123456789.0011,182469135780246913578.002",
    "exact > 91234567890123456789.0009, exact = 91234567890123456789.002": "true,false",
    "exact < 99999999999999999999999999999999999999, exact > '5'": "true,true",
    "round(exact, 2), round(2.675, 2), round(1250, -2)": "91234567890123456789.00,2.68,1300",
    "huge - 1, huge > 5, huge = 18446744073709551615": "18446744073709551614,true,true",
    "single = 0.1, single || '', real || '', flag = true": "true,0.1,0.30000000000000004,true",
    "CAST('NaN' AS DOUBLE) + 1, real * 0 > CAST('NaN' AS REAL)": "NaN,false",
    "CAST(2.7 AS INT), CAST('1.005' AS DECIMAL(5,2)), '12'::int": "2,1.01,12",
    "try_cast('x' AS INT), try_cast(300 AS TINYINT), try_cast('2024-02-30' AS DATE)": ",,",
    "CAST(milli AS DATE), CAST('2024-01-31 10:00' AS DATE)": "2024-01-31,2024-01-31",
    "milli = '2024-01-31 10:00:00', milli = '2024-01-31T10:00:00.000'": "true,true",
    "milli < '2024-01-31 10:00:00.0001', milli > '2024-01-31', milli > '2024-01'": "true,true,true",
    "nano > milli, nano < '9999-12-31', nano = '2024-01-31T11:00:00.000000001+01:00'": "true,true,true",
    "datetime(milli) = '2024-01-31T10:00:00', date(milli, '+1 day')": "true,2024-02-01",
    "DATE '2024-02-28' + 2, DATE '2024-03-01' - '2024-02-01'": "2024-03-01,29",
    "year('2024-05-06'), EXTRACT(MONTH FROM nano), date_trunc('quarter', milli)": "2024,1,2024-01-01T00:00:00",
    "key = '00000000-0000-0000-0000-000000000007', clock > '01:02:03'": "true,true",
    "nested.p + 1, nested ->> '$.l[1]', nested.l": '12345678901234567891.12,2,"[1,2]"',
    "json_array(exact, flag, real, milli) -> 0": "91234567890123456789.001",
    "upper('zürich'), 'ab12' REGEXP '\\d+$', regexp_extract('ab12', '\\d+')": "ZÜRICH,true,12",
    "regexp_replace('a-b-c', '(\\w)-', '\\1$1'), regexp_replace('Aa', 'a', '$', 'i')": "aabbc,$a",
    "split_part('a,b,c', ',', -1), split_part('a', ',', 2), concat('a', NULL, 1)": 'c,"",a1',
    "CASE WHEN flag THEN 1 ELSE CAST(text AS INT) END, coalesce(1, 1 + text)": "1,1",
}


def test_expressions_give_exact_and_typed_results(weir, query):
    for expressions, expected in EXPRESSIONS.items():
        sql = f"SELECT {expressions} FROM typed WHERE flag"
        assert weir("run", "-f", "typed.parquet", "-q", sql).out.splitlines()[1] == expected, sql


def test_what_would_change_a_value_is_an_error(weir, query):
    for expression, message in {
        "9223372036854775807 + tiny": "integer overflow",
        "sum(9223372036854775807)": "integer overflow",
        "abs(-9223372036854775808)": "integer overflow",
        "exact * exact": "decimal overflow",
        "sum(99999999999999999999999999999999999999)": "decimal overflow",
        "CAST(huge AS BIGINT)": "'18446744073709551615' does not fit int64; try_cast",
        "CAST('2.7' AS INT)": "'2.7' does not fit",
        "CAST(exact AS DECIMAL(10,2))": "does not fit decimal(10,2)",
        "CAST(bytes AS TEXT)": "does not fit text",
        "coalesce(9007199254740993, real)": "does not fit float64",
        "'n/a' + 1": "'n/a' is not a number",
        "avg(text)": "is not a number",
        "milli - 1": "a timestamp is not a number",
        "day > '01/02/2024'": "cannot compare date with '01/02/2024'",
        "day > 2024-01-02": "cannot compare date with int64",
        "text REGEXP '('": "missing closing parenthesis",
    }.items():
        sql = f"SELECT {expression} FROM typed"
        assert message in weir.fails("run", "-f", "typed.parquet", "-q", sql), sql


def test_an_error_names_the_line_of_its_row(weir):
    weir.write("t.csv", "n,s\n1,5\n2,x\n3,y\n")
    error = weir.fails("run", "-f", "t.csv", "-q", "SELECT s * 2 FROM t WHERE n <> 2")
    assert "t.csv, line 4: 'y' is not a number" in error


def test_a_condition_guards_those_after_it(weir, query):
    weir.write("t.csv", "s\n5\nn/a\n1\n")
    assert query("SELECT s FROM 't.csv' WHERE s <> 'n/a' AND CAST(s AS INT) > 2") == [["5"]]
    assert query("SELECT s FROM 't.csv' WHERE s = 'n/a' OR s + 0 > 2") == [["5"], ["n/a"]]


def test_decimals_are_exact_in_every_clause(weir, query):
    weir.write(
        "t.csv", "g,a\nx,9.000\nx,91234567890123456.001\ny,91234567890123465.002\nz,99.000\n"
    )
    sql = "SELECT g, sum(a) FROM 't.csv' GROUP BY g HAVING sum(a) > 100 ORDER BY sum(a) DESC"
    assert query(sql) == [
        ["y", Decimal("91234567890123465.002")],
        ["x", Decimal("91234567890123465.001")],
    ]
    assert query("SELECT count(DISTINCT exact) FROM typed") == [[2]]


def test_float_sums_are_compensated(weir, query):
    pq.write_table(pa.table({"x": [1e16, *[0.1] * 1000, -1e16]}), weir.folder / "t.parquet")
    [[total]] = query("SELECT sum(x) FROM 't.parquet'")
    assert float(total) == pytest.approx(100, abs=1e-9)


def test_nan_is_neither_null_nor_forgotten(weir, query):
    pq.write_table(pa.table({"x": [math.nan, None, 2.0, 1.0]}), weir.folder / "t.parquet")
    assert query("SELECT x FROM 't.parquet' ORDER BY x") == [[None], [1], [2], ["NaN"]]
    assert query("SELECT count(x), max(x), sum(x) FROM 't.parquet'") == [[3, "NaN", "NaN"]]
    moving = "SELECT sum(x) OVER (ROWS 1 PRECEDING) FROM 't.parquet'"
    assert query(moving) == [["NaN"], ["NaN"], [2], [3]]


def test_values_of_no_fixed_type_are_typed_as_cells_are(weir):
    weir.write("t.jsonl", '{"j": {"a": 2, "b": 12345678901234567890123}}\n{"j": {"a": 2.5}}\n')
    sql = "SELECT j ->> 'a' AS a, json_extract(j, '$.b') AS b, iif(j.a > 2, 'x', 1) AS c FROM t"
    weir("run", "-f", "t.jsonl", "-q", sql, "-e", "out.parquet")
    assert pq.read_table(weir.folder / "out.parquet").to_pydict() == {
        "a": [2.0, 2.5],
        "b": [Decimal("12345678901234567890123"), None],
        "c": ["1", "x"],
    }


def test_equal_numbers_of_no_fixed_type_are_one_group(query):
    sql = "SELECT count(*) FROM json_each('[10, 1, 1.0, \"1\", 9]') GROUP BY value ORDER BY value"
    assert query(sql) == [[2], [1], [1], [1]]


def test_parameters_are_typed_and_stay_values(query):
    values = ["n=5", "code=007", "rate=0.1", "since=2024-01-31 10:00:00", "name=' OR 1; --"]
    sql = "SELECT :n + 1, :code, exact * :rate, :name FROM typed WHERE milli = :since"
    assert query(sql, *(part for value in values for part in ("-p", value))) == [
        [6, "007", Decimal("9123456789012345678.9001"), "' OR 1; --"]
    ]


def test_a_parameter_without_a_value_is_an_error(weir):
    assert "-p x=VALUE" in weir.fails("run", "-q", "SELECT :x")


def test_a_zoned_timestamp_has_the_parts_of_the_querys_zone(query):
    sql = "SELECT hour(nano), date_trunc('day', nano), nano > '2024-01-31 18:30:00' FROM typed"
    assert query(sql, "--timezone", "Asia/Tokyo")[0] == [19, "2024-01-30T15:00:00Z", True]


def test_hashes_match_pythons(query):
    assert query("SELECT md5('é'), sha256(bytes), hmac_sha256('text', 'key') FROM typed")[0] == [
        hashlib.md5("é".encode()).hexdigest(),
        hashlib.sha256(b"\x00\x01\xff").hexdigest(),
        hmac.new(b"key", b"text", "sha256").hexdigest(),
    ]


def test_a_recursive_query_widens_its_types(query):
    sql = """WITH RECURSIVE r(n, total, half) AS (
        SELECT 1, CAST(1 AS DECIMAL(3,1)), NULL
        UNION ALL SELECT n + 1, total + 0.001, n / 2 FROM r WHERE n < 3) SELECT * FROM r"""
    assert query(sql) == [
        [1, 1, None],
        [2, Decimal("1.001"), Decimal("0.5")],
        [3, Decimal("1.002"), 1],
    ]


def test_long_chains_of_operators_and_calls_are_computed(query):
    chain = " + ".join(["tiny"] * 200)
    nested = "replace(" * 60 + "'ab' || tiny" + ", 'a', 'ca')" * 60
    assert query(f"SELECT sum({chain}) OVER (), {nested} FROM typed")[1] == [
        -200,
        "c" * 60 + "ab127",
    ]
