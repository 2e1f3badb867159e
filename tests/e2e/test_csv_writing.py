"""What weir writes as delimited text."""

import csv
import io
import json
import random

import pytest

ROWS = [{"n": 1.5, "a b": "x,y"}, {"n": None, "a b": ""}, {"n": -2.5, "a b": 'NA"'}]


def written(weir, rows, *options, **more):
    path = weir.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return weir("run", "-f", path, *options, **more).out


@pytest.mark.parametrize(
    ("options", "text"),
    [
        ([], 'n,a b\n1.5,"x,y"\n,""\n-2.5,"NA"""\n'),
        (["-t", "tsv"], 'n\ta b\n1.5\tx,y\n\t""\n-2.5\t"NA"""\n'),
        (["--out", "delimiter=."], 'n.a b\n"1.5".x,y\n.""\n"-2.5"."NA"""\n'),
        (["--out", "quote='", "--out", "header=false"], "1.5,'x,y'\n,''\n-2.5,NA\"\n"),
        (["--line-ending", "crlf"], 'n,a b\r\n1.5,"x,y"\r\n,""\r\n-2.5,"NA"""\r\n'),
        (["--null-text", "1.5"], 'n,a b\n"1.5","x,y"\n1.5,""\n-2.5,"NA"""\n'),
        (["--quote-all"], '"n","a b"\n"1.5","x,y"\n,""\n"-2.5","NA"""\n'),
    ],
)
def test_only_what_needs_quotes_has_them(weir, options, text):
    assert written(weir, ROWS, *options) == text


@pytest.mark.parametrize("env", [{}, {"WEIR_NO_SIMD": "1"}], ids=["vector", "portable"])
def test_any_text_reads_back_the_same(weir, env):
    chance = random.Random(4)

    def text():
        size = chance.choice([0, 1, 5, 33, 200])
        return "".join(chance.choices('aé",\n\r', weights=[30, 9, 1, 1, 1, 1], k=size))

    rows = [{"a": text(), "b,": text()} for _ in range(2000)]
    assert list(csv.DictReader(io.StringIO(written(weir, rows, env=env), newline=""))) == rows


def test_nulls_in_a_single_column_survive_a_round_trip(weir):
    rows = [{"s": value} for value in [None, "a", "", None, " ", None, None]]
    assert weir.rows("-f", weir.write("t.csv", written(weir, rows))) == rows


def test_a_copy_keeps_cells_as_typed(weir):
    text = "a,b,c\n1.50,007,31.01.2024\n"
    assert weir("run", "-f", weir.write("t.csv", text), "-t", "tsv").out == text.replace(",", "\t")


def test_a_table_without_rows_keeps_its_header(weir):
    assert weir("run", "-f", weir.write("t.csv", "a;b\n")).out == "a,b\n"


def test_a_value_that_needs_quotes_is_refused_without_them(weir):
    path = weir.write("t.csv", 'a,b\n1,2\n3,"x,y"\n')
    assert "row 2, column b" in weir.fails("run", "-f", path, "--out", "quote=none")
