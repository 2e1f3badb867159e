"""JSON and JSON Lines, in the layouts that people save, and broken in the ways they break."""

import json
import random
from decimal import Decimal

import pytest

ROWS = [
    {"id": 1, "name": 'a "b" \\ c\n', "tags": ["x", {"y": None}], "ok": True},
    {"id": 2, "name": "Zoë 名 😀 ]},", "tags": [], "ok": False},
    {"id": 3, "name": None, "tags": None, "ok": None},
]
LINES = [json.dumps(row, ensure_ascii=False) for row in ROWS]
LAYOUTS = {
    "lines": "\n".join(LINES) + "\n",
    "lines with escapes": "\n".join(map(json.dumps, ROWS)),
    "crlf and blank lines": "\r\n" + "\r\n\r\n".join(LINES) + "\r\n \r\n",
    "joined byte order marks": "".join(f"\ufeff{line}\n" for line in LINES),
    "array": json.dumps(ROWS, separators=(",", ":")),
    "pretty array": json.dumps(ROWS, indent=2, ensure_ascii=False) + "\n",
    "arrays": f"[]\n{json.dumps(ROWS[:2])}\n{json.dumps(ROWS[2:])}\n",
    "concatenated": "".join(LINES),
    "pretty objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "a line, then pretty": "\n".join([LINES[0], json.dumps(ROWS[1], indent=0), LINES[2]]),
    "wrapped": json.dumps({"users": ROWS}) + "\n",
    "pretty wrapped": json.dumps({"users": ROWS}, indent=1),
}


def read(weir, text, *options, name="in.json", **more):
    return weir.rows("-f", weir.write(name, text), *options, **more)


def rejects(weir):
    return [json.loads(line) for line in (weir.folder / "bad.jsonl").read_text().splitlines()]


SKIP = ("--on-error", "skip", "--error-log", "bad.jsonl")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_is_read_under_either_name_and_from_a_pipe(weir, layout):
    assert read(weir, LAYOUTS[layout]) == ROWS
    assert read(weir, LAYOUTS[layout], name="in.ndjson", env={"WEIR_NO_SIMD": "1"}) == ROWS
    assert weir.rows("-f", "-", stdin=LAYOUTS[layout]) == ROWS


@pytest.mark.parametrize("layout", LAYOUTS)
def test_chunk_edges_can_fall_anywhere(weir, layout):
    for size in (1, 7, 64):
        assert read(weir, LAYOUTS[layout], "--chunk-size", size) == ROWS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("", []),
        ("[]", []),
        ('{"users": []}', []),
        ('{"a": 1}', [{"a": 1}]),
        ('{"tags": ["a"]}', [{"tags": ["a"]}]),
        ('{"mixed": [{"a": 1}, 2]}', [{"mixed": [{"a": 1}, 2]}]),
        ('{"users": [{"a": 1}], "total": 1}', [{"users": [{"a": 1}], "total": 1}]),
        ('{"l": [{"a": 1}]}\n{"l": [{"a": 2}]}\n', [{"l": [{"a": 1}]}, {"l": [{"a": 2}]}]),
        ("[1, null, 3]", [{"value": 1}, {"value": None}, {"value": 3}]),
        ('"a"\n"b"\n', [{"value": "a"}, {"value": "b"}]),
        ("[1, 2]\n[]\n", [{"value": [1, 2]}, {"value": []}]),
        ("[[1, 2], [3]]", [{"value": [1, 2]}, {"value": [3]}]),
        ("42", [{"value": 42}]),
    ],
)
def test_which_values_are_rows(weir, text, rows):
    assert read(weir, text) == rows
    assert read(weir, text, "--chunk-size", 1) == rows


def test_a_huge_wrapped_list_streams_and_a_key_after_it_is_an_error(weir):
    rows = ",".join([json.dumps({"text": "x" * 1000})] * 40_000)
    weir.write("in.json", f'{{"users": [{rows}]}}')
    count = ("-f", "in.json", "-c", "t", "-q", "SELECT count(text) AS n FROM t")
    assert weir.rows("--max-record-size", "20MB", *count) == [{"n": 40_000}]
    weir.write("in.json", f'{{"users": [{rows}], "total": 1}}')
    assert "--row-path" in weir.fails("run", *count)
    assert weir.rows("--row-path", "users", *count) == [{"n": 40_000}]


def test_a_late_key_is_a_column(weir):
    weir.write("in.jsonl", '{"id":1}\n' * 500_000 + '{"id":2,"tip":4}\n')
    lines = weir("run", "-f", "in.jsonl").out.splitlines()
    assert (len(lines), lines[:2], lines[-1]) == (500_002, ["id,tip", "1,"], "2,4")


def test_a_large_integer_among_fractions_is_exact(weir):
    rows = read(weir, '{"v":0.5}\n{"v":9007199254740995}', exact=True)
    assert rows == [{"v": Decimal("0.5")}, {"v": 9007199254740995}]


def test_names_are_kept_in_order_of_first_appearance(weir):
    rows = read(weir, '{"città":1,"名前":2}\n{"z":3,"citt\\u00e0":4}\n')
    assert [list(row.items()) for row in rows] == [
        [("città", 1), ("名前", 2), ("z", None)],
        [("città", 4), ("名前", None), ("z", 3)],
    ]


def test_repeated_and_blank_keys_lose_nothing(weir):
    assert read(weir, '{"a":1,"":2,"a":3,"a":4,"b\\u0000":5}') == [
        {"a": 1, "_c1": 2, "a_2": 3, "a_3": 4, "b\\u0000": 5}
    ]


def test_sparse_rows_keep_their_values(weir):
    chance = random.Random(7)
    rows = [{f"k{key}": row for key in chance.sample(range(300), 3)} for row in range(1500)]
    found = read(weir, "\n".join(map(json.dumps, rows)))
    assert [{k: v for k, v in row.items() if v is not None} for row in found] == rows


def test_nan_and_infinity_as_python_writes_them(weir):
    text = '{"x": NaN, "l": [NaN, "NaN I", -Infinity]}\n{"x": -Infinity, "l": [1]}\n'
    assert read(weir, text) == [
        {"x": "NaN", "l": ["NaN", "NaN I", "-Infinity"]},
        {"x": "-Infinity", "l": [1]},
    ]
    assert weir.types("in.json")["x"] == "float64"


def test_a_query_reads_only_its_columns(weir):
    weir.write("t.jsonl", "".join(f'{{"a":{i},"b":"\\n","a":{-i}}}\n' for i in range(9000)))
    query = "SELECT sum(a_2) AS total FROM t"
    assert weir.rows("-f", "t.jsonl", "--chunk-size", 999, "-q", query) == [{"total": -40495500}]


DOCUMENT = {
    "meta": {"s": '\\"]}', "l": [[], {}]},
    "a/b": {"pages": [{"r": ROWS}, {"r": []}]},
    "z": 1,
}


@pytest.mark.parametrize(
    "path", ["/a~1b/pages/0/r", "a/b.pages.0.r", "$.a/b.pages[*].r", ".a/b.pages[].r[]"]
)
def test_row_path_picks_the_rows_of_each_document(weir, path):
    assert read(weir, json.dumps(DOCUMENT, indent=1), "--row-path", path, "--chunk-size", 1) == ROWS
    assert read(weir, f"{json.dumps(DOCUMENT)}\n" * 2, "--row-path", path) == ROWS * 2


def test_a_row_path_that_leads_nowhere_names_the_keys_there(weir):
    weir.write("in.json", json.dumps(DOCUMENT, indent=1))
    assert '"s", "l"' in weir.fails("run", "-f", "in.json", "--row-path", "/meta/items")


def test_rejected_rows_load_from_the_error_log(weir):
    weir.write("in.jsonl", '{"n":1}\n{"n":"two"}\n{"n":"three"}\n')
    assert weir.rows("-f", "in.jsonl", "--column", "n:int64", *SKIP, code=1) == [{"n": 1}]
    assert weir.rows("-f", "bad.jsonl", "--row-path", "/record") == [{"n": "two"}, {"n": "three"}]


BAD_LINES = [
    '{"a":',
    '{"a":"x\\n", "b": [1, 2',
    '{"a":"open',
    "{'a':1}",
    '{"a":01}',
    '{"a":1,}',
    '{"a":1} junk',
    '{"a":"\\ud83d"}',
    '{"a":"tab\t"}',
    "2024-01-01 started",
    '{"a":' + "[" * 600 + "]" * 600 + "}",
]


@pytest.mark.parametrize("size", [3, 100_000])
def test_a_bad_line_spoils_only_itself(weir, size):
    text = "".join(f'{bad}\n{{"a":{i}}}\n' for i, bad in enumerate(BAD_LINES))
    rows = read(weir, text, "--chunk-size", size, *SKIP, name="in.jsonl", code=1)
    assert rows == [{"a": i} for i in range(len(BAD_LINES))]
    assert [(bad["line"], bad["row"], bad["record"]) for bad in rejects(weir)] == [
        (2 * i + 1, 2 * i + 1, bad) for i, bad in enumerate(BAD_LINES)
    ]


def test_a_bad_line_names_its_place_and_publishes_nothing(weir):
    weir.write("in.jsonl", '{"a":1}\n\n{"a":oops\x1b}\n')
    output = weir.write("out.csv", "old")
    message = weir.fails("run", "-f", "in.jsonl", "-e", output)
    assert all(part in message for part in ("in.jsonl", "line 3", "oops"))
    assert "\x1b" not in message
    assert output.read_text() == "old"


@pytest.mark.parametrize("size", [1, 100_000])
def test_a_bad_element_spoils_only_itself(weir, size):
    text = '[\n {"a": 1},\n {"b": [ 1 ],\n  "a": oops},\n {"a": 3}\n]'
    assert read(weir, text, "--chunk-size", size, *SKIP, code=1) == [{"a": 1}, {"a": 3}]
    assert [(bad["row"], bad["line"]) for bad in rejects(weir)] == [(2, 4)]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ('[\n{"a":1},\n{"a":2}', 3),
        ('[\n{"a":1},\n', 2),
        ('[\n{"a":1},\n{"a":"x},\n{"a":3}\n]', 3),
        ('[\n{"a":1,\n{"a":2}\n]', 3),
        ('[\n{"a":1}\n{"a":2}\n]', 3),
        ('[\n{"a":1},\n]', 3),
        ('[\n{"a":1}\n]\n]', 4),
        ('{"users": [\n{"a":1}\n]', 3),
        ('{\n"a": 1\n},\n{\n"a": 2\n}', 3),
    ],
)
def test_a_broken_document_is_an_error_with_its_line(weir, text, line):
    weir.write("in.json", text)
    for size in (1, 100_000):
        assert f"line {line}" in weir.fails("run", "-f", "in.json", "--chunk-size", size)


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig", "cp1252"])
def test_other_encodings(weir, encoding):
    rows = [{"ville": "Orléans", "région": "Centre-Val de Loire, très belle"}]
    assert read(weir, json.dumps({"l": rows}, ensure_ascii=False).encode(encoding)) == rows


def test_a_csv_header_in_brackets_is_not_taken_for_json(weir):
    assert weir.rows("-f", "-", stdin="[id],[name]\n1,a\n") == [{"[id]": 1, "[name]": "a"}]
