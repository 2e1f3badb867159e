"""Inputs that data tools often get wrong give the same values by every route into weir."""

import json
import sqlite3
from contextlib import closing

import pytest

LATE = 500_000
# A file's name and content, options, its count of rows, and the last of them.
CASES = {
    "late fraction": ("t.csv", "qty\n" + "3\n" * LATE + "2.75\n", [], LATE + 1, {"qty": 2.75}),
    "late key": (
        "t.jsonl",
        '{"id":1}\n' * LATE + '{"id":2,"tip":4}\n',
        [],
        LATE + 1,
        {"id": 2, "tip": 4},
    ),
    "no title": ("t.csv", "note\nhello\nred;green\n", [], 2, {"note": "red;green"}),
    "inch mark": ("t.csv", 'id,item\n1,5" nail\n', [], 1, {"id": 1, "item": '5" nail'}),
    "name of two lines": ("t.csv", 'id,"net\nprice"\n1,9\n', [], 1, {"id": 1, "net\nprice": 9}),
    "Latin-1": ("DAY1.CSV", b"ville;n\nOrl\xe9ans;1\n", [], 1, {"ville": "Orléans", "n": 1}),
    "escape": ("a[b].csv", 's,n\n"a \\"b\\"",1\n', ["--escape", "\\"], 1, {"s": 'a "b"', "n": 1}),
    "foreign names": ("t.json", '{"città":1,"名前":2}', [], 1, {"città": 1, "名前": 2}),
    "similar names": (
        "t.json",
        '{"a-b":1,"a b":2,"a":{"b":3}}',
        ["--flatten-nested", "--no-keep-nested-parents"],
        1,
        {"a-b": 1, "a b": 2, "a.b": 3},
    ),
    "codes": ("t.yaml", "country: NO\nzip: 01234\n", [], 1, {"country": "NO", "zip": "01234"}),
}
each_case = pytest.mark.parametrize(
    ("name", "content", "options", "count", "last"), CASES.values(), ids=CASES
)


@each_case
def test_a_query_over_a_pipe_keeps_the_values(weir, name, content, options, count, last):
    query = ("-q", "SELECT * FROM stdin", "-t", "jsonl")
    lines = weir("run", "-f", "-", *options, *query, stdin=content).stdout.splitlines()
    assert (len(lines), json.loads(lines[-1])) == (count, last)


@each_case
def test_an_import_keeps_the_values(weir, name, content, options, count, last):
    source = weir.write(name, content)
    weir("import", "sqlite:///x.db", "--table", "t", "--create", "--file", source, *options)
    with closing(sqlite3.connect(weir.folder / "x.db")) as database:
        database.row_factory = sqlite3.Row
        assert database.execute("SELECT count(*) FROM t").fetchone()[0] == count
        assert dict(database.execute("SELECT * FROM t ORDER BY rowid DESC").fetchone()) == last
