"""Reading only the columns and row groups that a query needs."""

import json
import math
import random
import struct
from decimal import Decimal

import parquet_by_hand as hand
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from services.web import ranged, web_server

TABLE = pa.table(
    {
        "id": range(6),
        "name": ["a", "b", "m", "n", "z", "é"],
        "big": pa.array([1, 2, 3, 2**31, 2**31 + 1, 2**32 - 1], pa.uint32()),
        "price": [Decimal(text) for text in ("-2.5", "-1.5", "-0.5", "0.5", "1.5", "2.5")],
        "sparse": [None, None, 1, None, 2, 3],
        "x": [2.0, math.nan, 0.0, -0.0, 7.0, 8.0],
    }
)


def select(weir, query):
    """The first column of the answer, and the count of row groups that were skipped."""
    rows = weir.rows("-f", "t.parquet", "-q", query, "--report", "report.json")
    (source,) = json.loads((weir.folder / "report.json").read_text())["sources"]
    return [next(iter(row.values())) for row in rows], source.get("row_groups_skipped", 0)


@pytest.mark.parametrize(
    ("condition", "ids", "skipped"),
    [
        ("id = 3", [3], 2),
        ("id >= 3", [3, 4, 5], 1),
        ("id IN (0, 5)", [0, 5], 1),
        ("id > 9", [], 3),
        ("name > 'z'", [5], 2),
        ("big > 2147483647", [3, 4, 5], 1),
        ("price < -0.5", [0, 1], 2),
        ("sparse IS NULL", [0, 1, 3], 1),
        ("sparse IS NOT NULL", [2, 4, 5], 1),
        ("sparse = 3 OR sparse IS NULL", [0, 1, 3, 5], 0),
        ("x < 1", [2, 3], 2),
    ],
)
def test_row_groups_are_skipped_by_statistics(weir, condition, ids, skipped):
    pq.write_table(TABLE, weir.folder / "t.parquet", row_group_size=2)
    assert select(weir, f"SELECT id FROM t WHERE {condition}") == (ids, skipped)


@pytest.mark.parametrize("condition", ["x > 2", "x <> 2", "x = 0", "x >= 0", "x IS NULL"])
def test_nan_and_zeros_give_the_answer_that_no_statistics_give(weir, condition):
    answers = []
    for statistics in (True, False):
        pq.write_table(
            TABLE, weir.folder / "t.parquet", row_group_size=2, write_statistics=statistics
        )
        answers.append(select(weir, f"SELECT id FROM t WHERE {condition}")[0])
    assert answers[0] == answers[1]


@pytest.mark.parametrize(
    ("element", "stored", "statistics", "condition"),
    [
        (
            hand.leaf("v", hand.BYTES, more={6: 0}),
            hand.byte_arrays("é".encode(), b"a"),
            {1: b"a", 2: b"a"},
            "v > 'b'",
        ),
        (
            hand.leaf("v", hand.INT32, more={6: 13}),
            hand.ints(-1, 1),
            {1: hand.ints(1), 2: hand.ints(1)},
            "v > 5",
        ),
        (hand.leaf("v", hand.INT32), hand.ints(9, 1), {5: hand.ints(1), 6: hand.ints(1)}, "v > 5"),
        (hand.leaf("v", hand.INT32), hand.ints(9, 1), {1: b"\1", 2: b"\1"}, "v > 5"),
        (
            hand.leaf("v", hand.FLOAT),
            struct.pack("<2f", 1, 9),
            {1: hand.ints(-1), 2: hand.ints(-1)},
            "v < 5",
        ),
    ],
    ids=["signed text", "signed unsigned", "no stated order", "cut short", "NaN bounds"],
)
def test_doubtful_statistics_are_not_used(weir, element, stored, statistics, condition):
    chunk = (hand.page(stored, 2), 2)
    weir.write("t.parquet", hand.parquet([element], 2, [chunk], {12: statistics}))
    assert select(weir, f"SELECT count(*) FROM t WHERE {condition}") == ([1], 0)


def test_columns_and_rows_that_are_not_needed_are_not_read(weir):
    path = weir.folder / "t.parquet"
    pq.write_table(TABLE, path, row_group_size=4, use_dictionary=False)
    start = pq.read_metadata(path).row_group(1).column(1).data_page_offset
    content = bytearray(path.read_bytes())
    content[start : start + 8] = b"\xff" * 8
    path.write_bytes(content)
    assert 'column "name"' in weir.fails("run", "-f", path)
    assert select(weir, "SELECT count(*) FROM t")[0] == [6]
    assert select(weir, "SELECT sum(id) FROM t")[0] == [15]
    assert [row["name"] for row in weir.rows("-f", path, "-l", "3")] == ["a", "b", "m"]


def test_a_remote_row_group_is_one_request(weir):
    chance = random.Random(1)
    table = pa.table({f"c{n}": [chance.randbytes(50) for _ in range(3000)] for n in range(8)})
    pq.write_table(table, weir.folder / "t.parquet", row_group_size=1000, data_page_size=1000)
    content = (weir.folder / "t.parquet").read_bytes()
    with web_server(lambda request: ranged(request, content, {"etag": '"1"'})) as server:
        weir("run", "-f", f"{server.url}/t.parquet", "-e", "out.parquet")
    assert pq.read_table(weir.folder / "out.parquet") == table
    assert len(server.requests) <= 2 + 3  # the size, the footer, and the row groups
    assert server.bytes_sent < 1.1 * len(content)
