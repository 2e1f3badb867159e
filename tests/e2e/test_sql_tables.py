"""How a query names its tables and columns, and what it may not do."""

import pyarrow as pa
import pyarrow.parquet as pq
import pytest


@pytest.fixture
def people(weir):
    weir.write("people.csv", "name,age\nada,36\n")
    return lambda sql: weir.rows("-q", sql)


def test_a_csv_file_named_with_its_format_has_no_header(people):
    assert people("SELECT * FROM csv.`people.csv`") == [
        {"_c0": "name", "_c1": "age"},
        {"_c0": "ada", "_c1": "36"},
    ]


def test_a_path_in_quotes_is_detected(people):
    assert people("SELECT people.* FROM 'people.csv'") == [{"name": "ada", "age": 36}]


def test_a_json_file_is_read_in_place(weir):
    weir.write("people.json", '{"name": "ada", "age": 36}\n')
    rows = weir.rows("-q", "SELECT name, age FROM json.`people.json`")
    assert rows == [{"name": "ada", "age": 36}]


def test_a_path_is_a_file_a_folder_or_a_glob(weir):
    months = ["2024-01", "2024-02", "2025-01"]
    (weir.folder / "months").mkdir()
    for month in months:
        pq.write_table(pa.table({"month": [month]}), weir.folder / f"months/{month}.parquet")
    for path, count in [("months/2024-01.parquet", 1), ("months", 3), ("months/2024-*.parquet", 2)]:
        rows = weir.rows("-q", f"SELECT month FROM parquet.`{weir.folder}/{path}`")
        assert [row["month"] for row in rows] == months[:count]
    view = "CREATE OR REPLACE TEMPORARY VIEW m USING parquet OPTIONS (path 'months/2024-*.parquet')"
    assert weir.rows("-q", f"{view}; SELECT count(*) AS n FROM m") == [{"n": 2}]


def test_a_view_declares_a_header_and_types(people):
    assert people(
        "CREATE OR REPLACE TEMPORARY VIEW v (name STRING, age INT) "
        "USING csv OPTIONS (path 'people.csv', header 'true'); SELECT * FROM v;"
    ) == [{"name": "ada", "age": 36}]


def test_a_views_columns_name_those_of_a_text_table_by_position(weir):
    weir.write("data.txt", "007;NA;03/04/2024\n")
    assert weir.rows(
        "-q",
        """CREATE TEMP VIEW v (code STRING, price DECIMAL(5, 2) COMMENT 'net', day DATE NOT NULL)
           USING CSV OPTIONS (path = "data.txt", sep ';', nullValue 'NA', dateFormat 'dd/MM/yyyy');
           SELECT * FROM v""",
    ) == [{"code": "007", "price": None, "day": "2024-04-03"}]


def test_a_views_columns_choose_among_named_ones(weir):
    weir.write("t.jsonl", '{"a": 1, "b": 2, "c": [3]}\n')
    sql = "CREATE VIEW v (c ARRAY<INT>, a DOUBLE) USING json OPTIONS (path 't.jsonl'); SELECT * FROM v"
    assert weir("run", "-q", sql).out == "c,a\n[3],1.0\n"


def test_the_last_statement_gives_the_result(weir, people):
    assert people(
        """CREATE TEMP VIEW v AS SELECT age, ';' AS s FROM 'people.csv'; -- a comment; no more
           SELECT 1; /* ; */ CREATE OR REPLACE TEMP VIEW v (older) AS SELECT age + 1 FROM v;
           SELECT * FROM v"""
    ) == [{"older": 37}]
    twice = "CREATE TEMP VIEW v AS SELECT 1;" * 2
    assert "OR REPLACE" in weir.fails("run", "-q", twice)


def test_columns_answer_to_plain_spellings(weir):
    weir.write("t.jsonl", '{"Country Name": "Chad", "city": {"lat": 12.1}, "a": 1, "A": 2}\n')
    sql = 'SELECT Country_Name, "country name", city_lat, city.lat, A, t.a, a+A FROM t'
    assert weir("run", "-f", "t.jsonl", "--flatten-nested", "-q", sql).out.splitlines() == [
        "Country_Name,Country Name,city_lat,city.lat,A,a,a+A",
        "Chad,Chad,12.1,12.1,2,1,3",
    ]


def test_the_file_column_is_hidden(weir):
    weir.write("parts/1.csv", "n\n1\n")
    weir.write("parts/2.csv", "n\n2\n")
    assert weir.rows("-q", "SELECT *, _file AS f FROM 'parts' WHERE _file LIKE '%2.csv'") == [
        {"n": 2, "f": "parts/2.csv"}
    ]


def test_a_key_that_comes_late_is_a_column(weir):
    weir.write("t.jsonl", '{"id":1}\n' * 300_000 + '{"id":2,"tip":4}\n' + '{"id":1}\n' * 200_000)
    assert weir.rows("-f", "t.jsonl", "-q", "SELECT sum(tip) AS tip FROM t") == [{"tip": 4}]
    assert weir.rows("-f", "t.jsonl", "-q", "SELECT * FROM t WHERE id = 2") == [{"id": 2, "tip": 4}]


def test_a_word_that_comes_late_among_dates_can_be_found(weir):
    day = "2024-01-31\n"
    weir.write("t.csv", "d\n" + day * 333_333 + "unknown\n" + day * 200_000)
    sql = "SELECT count(*) AS n FROM t WHERE d = 'unknown'"
    assert weir.rows("-f", "t.csv", "-q", sql) == [{"n": 1}]


def test_a_late_fraction_widens_a_sum(weir):
    data = "qty\n" + "3\n" * 500_000 + "2.75\n"
    rows = weir.rows("-f", "-", "-q", "SELECT sum(qty) AS total FROM stdin", stdin=data)
    assert rows == [{"total": 1_500_002.75}]


def test_a_pipe_can_be_used_twice(weir):
    sql = "SELECT a.n FROM stdin a JOIN stdin b ON b.n = a.n + 1 WHERE a.n > (SELECT min(n) FROM stdin)"
    assert weir.rows("-f", "-", "-q", sql, stdin="n\n1\n2\n3\n") == [{"n": 2}]


def test_a_table_without_rows_can_be_queried(weir):
    weir.write("t.csv", "a,b\n")
    sql = "SELECT count(*) AS n, sum(a) AS total FROM t WHERE a > 5"
    assert weir.rows("-f", "t.csv", "-q", sql) == [{"n": 0, "total": None}]


def test_a_table_may_be_wider_than_sqlite_allows(weir):
    numbers = range(2500)
    weir.write("t.csv", ",".join(f"c{i}" for i in numbers) + "\n" + ",".join(map(str, numbers)))
    rows = weir.rows("-f", "t.csv", "-q", "SELECT * FROM t WHERE hex(c70) = '3730' ORDER BY c2499")
    assert rows == [{f"c{i}": i for i in numbers}]


@pytest.mark.parametrize(
    ("sql", "message"),
    [
        ("SELECT * FROM peple", 'no such table: "peple"; did you mean "people"?'),
        ("SELECT nmae FROM people", 'no such column: "nmae"; did you mean "name"?'),
        ("SELECT 1 FROM people WHERE \"nmae\" = 'x'", 'did you mean "name"?'),
        ("SELECT p.agee FROM people p", 'did you mean "p.age"?'),
        ("SELECT lenght(name) FROM people", 'did you mean "length"?'),
        ("SELECT age FROM people a, people b", "ambiguous"),
        ("SELECT 1 FROM people WHERE count(*) > 1", "use HAVING"),
        ("SELECT age FROM people ORDER BY 2", "out of range"),
        ("SELECT 1 UNION SELECT 1, 2", "1 and 2 columns"),
        ("SELECT substr(name) FROM people", "at least 2 arguments"),
        (
            "SELECT name,\nFROM people",
            "line 2 of the query: expected an expression, but found FROM",
        ),
        ("SELECT 'ada", "never closed"),
        ("SELECT * FROM 'absent.csv'", "absent.csv"),
        pytest.param("SELECT " + "(" * 9000 + "1" + ")" * 9000, "nested", id="parentheses"),
        pytest.param("SELECT 1" + "+1" * 9000, "nested", id="operators"),
        pytest.param("SELECT * FROM (" * 3000, "nested", id="subqueries"),
    ],
)
def test_a_mistake_is_explained(weir, people, sql, message):
    assert message in weir.fails("run", "-f", "people.csv", "-q", sql)


@pytest.mark.parametrize(
    "sql",
    [
        "ATTACH 'made.db' AS other",
        "VACUUM INTO 'made.db'",
        "CREATE TABLE made AS SELECT 1",
        "CREATE VIRTUAL TABLE made USING fts5(a)",
        "WITH a AS (SELECT 1) DELETE FROM people",
        "PRAGMA temp_store_directory = '.'",
        "SELECT load_extension('./made')",
        "SELECT writefile('made.db', 'x')",
        "SELECT * FROM pragma_database_list",
    ],
)
def test_a_query_only_reads(weir, people, sql):
    weir.fails("run", "-f", "people.csv", "-q", f"{sql}; SELECT 1")
    assert [path.name for path in weir.folder.iterdir()] == ["people.csv"]


def test_sqlites_shortcuts_over_virtual_tables_lose_no_rows(weir):
    """Orderings, limits, OR, IN and LIKE, where SQLite does all the work."""
    weir.write("t.csv", "a,b,s\n3,1,Abc\n1,0,abd\n2,5,10\n1,7,9\n3,4,x\n")
    for sql, expected in {
        "SELECT a FROM t GROUP BY a ORDER BY a": "1 2 3",
        "SELECT a FROM t GROUP BY a ORDER BY -a": "3 2 1",
        "SELECT b FROM t WHERE b > a LIMIT 1 OFFSET 1": "7",
        "SELECT b FROM t WHERE a = 1 OR b = 7 OR a IN (2, 1)": "0 5 7",
        "SELECT s FROM t WHERE s LIKE 'ab%'": "Abc abd",
        "SELECT s FROM t WHERE s < '9'": "10",
        "SELECT count(*) FROM t x, t y WHERE x.a < y.a": "8",
    }.items():
        for disabled in ["", "all"]:
            done = weir("run", "-f", "t.csv", "-q", sql, env={"WEIR_SQL_DISABLE": disabled})
            assert done.out.split()[1:] == expected.split(), sql
