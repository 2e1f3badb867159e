"""Parquet that weir writes, as other programs read it."""

import json
import math
import random

import duckdb
import polars
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from parquet_tables import every_type, nested

FLAT = every_type(3000)


def written(weir, table, *arguments):
    pq.write_table(table, weir.folder / "in.parquet")
    weir("run", "-f", "in.parquet", "-e", "out.parquet", *arguments)
    return weir.folder / "out.parquet"


def chunks(path):
    group = pq.read_metadata(path).row_group(0)
    return {column.path_in_schema: column for column in map(group.column, range(group.num_columns))}


@pytest.mark.parametrize("table", [FLAT, FLAT[:1], nested(2000)], ids=["flat", "one row", "nested"])
@pytest.mark.parametrize("flags", [[], ["--delta-encoding"]], ids=["default", "delta"])
def test_every_reader_sees_the_same_values(weir, table, flags):
    ours, theirs = written(weir, table, *flags), weir.folder / "in.parquet"
    assert pq.read_table(ours) == table
    found, expected = (
        duckdb.connect().sql(f"FROM '{path}'").arrow().read_all() for path in (ours, theirs)
    )
    assert found == expected
    assert polars.read_parquet(ours).equals(polars.read_parquet(theirs))
    encodings = {name for chunk in chunks(ours).values() for name in chunk.encodings}
    assert flags or encodings <= {"PLAIN", "RLE", "RLE_DICTIONARY"}
    assert weir.rows("-f", ours) == weir.rows("-f", theirs)


@pytest.mark.parametrize("codec", [None, "zstd", "gzip", "brotli", "lz4", "uncompressed"])
def test_compression_is_snappy_unless_chosen(weir, codec):
    path = written(weir, FLAT, *(["--compression", codec] if codec else []))
    assert pq.read_table(path) == FLAT
    assert {chunk.compression for chunk in chunks(path).values()} == {(codec or "snappy").upper()}


def test_integers_of_every_bit_width(weir):
    chance = random.Random(1)
    table = pa.table(
        {f"bits{bits}": [chance.getrandbits(bits) for _ in range(700)] for bits in range(64)}
    )
    path = written(weir, table)
    assert pq.read_table(path) == table
    assert weir.rows("-f", path) == table.to_pylist()


def test_many_pages_and_row_groups(weir):
    rows = range(90_000)
    table = pa.table(
        {
            "late_nulls": [None if 50_000 < row < 60_000 and row % 3 else row for row in rows],
            "text": [f"row {row:030}" for row in rows],
            "cycle": [f"user{row % 9000}" for row in rows],
            "lists": [[row] * (row % 4) for row in rows],
        }
    )
    path = written(weir, table)
    assert pq.read_table(path) == table
    assert {
        name: chunk.has_dictionary_page
        for name, chunk in chunks(path).items()
        if name in ("text", "cycle")
    } == {"text": False, "cycle": True}
    path = written(weir, table, "--row-group-bytes", "1MB")
    assert pq.read_metadata(path).num_row_groups > 3
    assert pq.read_table(path) == table


def test_a_footer_too_large_to_keep_in_memory(weir):
    table = pa.table({f"{'long name ' * 3000}{number}": range(40) for number in range(3)})
    pq.write_table(table, weir.folder / "in.parquet", row_group_size=1)
    weir("run", "-f", "in.parquet", "-e", "out.parquet", "--row-group-bytes", "1")
    assert pq.read_metadata(weir.folder / "out.parquet").serialized_size > 3_000_000
    assert pq.read_table(weir.folder / "out.parquet") == table


def test_statistics_are_the_true_bounds(weir):
    table = FLAT.drop_columns(["uuid", "nothing", "word", "text"])
    ours, theirs = chunks(written(weir, table)), chunks(weir.folder / "in.parquet")
    for name in table.column_names:
        found, expected = ours[name].statistics, theirs[name].statistics
        assert found.null_count == table[name].null_count
        if name.startswith("decimal"):
            assert {"min": found.min, "max": found.max} == pc.min_max(table[name]).as_py()
        else:
            assert (found.min_raw, found.max_raw) == (expected.min_raw, expected.max_raw), name


def test_long_bounds_are_shortened_but_still_bounds(weir):
    texts = ["a" + "é" * 100, "z" * 63 + "é" * 100]
    found = chunks(written(weir, pa.table({"s": texts})))["s"].statistics
    assert found.min <= texts[0] and texts[1] <= found.max and len(found.min + found.max) < 128


def test_nan_and_signed_zeros_mislead_no_reader(weir):
    table = pa.table({"nan": [2.0, math.nan], "zero": [0.0, 0.0], "signs": [0.0, -0.0]})
    path = written(weir, table)
    assert not chunks(path)["nan"].statistics.has_min_max
    zero = chunks(path)["zero"].statistics
    assert repr((zero.min, zero.max)) == "(-0.0, 0.0)"
    assert repr(pq.read_table(path).to_pydict()) == repr(table.to_pydict())
    assert duckdb.connect().sql(f"SELECT count(*) FROM '{path}' WHERE nan > 5").fetchone() == (1,)


def test_json_is_written_nested_where_it_has_a_shape(weir):
    rows = [
        {"user": {"id": 1, "tags": ["a"]}, "mixed": 1, "empty": {}},
        {"user": {"tags": [], "late": True}, "mixed": ["x"], "empty": {}},
    ]
    weir.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    weir("run", "-f", "in.jsonl", "-e", "out.parquet")
    table = pq.read_table(weir.folder / "out.parquet")
    assert table["user"].to_pylist() == [
        {"id": 1, "tags": ["a"], "late": None},
        {"id": None, "tags": [], "late": True},
    ]
    assert table["mixed"].type == pa.json_() and table["mixed"].to_pylist() == ["1", '["x"]']
    assert table["empty"].to_pylist() == ["{}", "{}"]


def test_seconds_become_milliseconds(weir):
    weir.write("in.csv", "at,clock\n2024-01-31T10:00:00,10:00:01\n")
    units = ["--column", "at:timestamp(0)", "--column", "clock:time(0)"]
    weir("run", "-f", "in.csv", *units, "-e", "out.parquet")
    (row,) = pq.read_table(weir.folder / "out.parquet").to_pylist()
    assert [value.isoformat() for value in row.values()] == ["2024-01-31T10:00:00", "10:00:01"]


def test_no_rows_make_a_valid_file(weir):
    path = written(weir, FLAT[:0])
    assert pq.read_table(path) == FLAT[:0]
    assert duckdb.connect().sql(f"SELECT count(*) FROM '{path}'").fetchone() == (0,)
    assert weir.rows("-f", path) == []


@pytest.mark.parametrize(
    "columns",
    [
        "i, hash(i) % 1000 / 4 AS x, 'user' || hash(i, 1) % 5000 AS name, i % 3 = 0 AS flag",
        "hash(i) % 1000000 / 100 AS price",
        "hash(i) % 100000 / 7 AS ratio",
        "md5(i::text) AS code",
        "(hash(i) % 7)::bigint * 1000000007 AS sparse",
        "CASE WHEN hash(i) % 50 = 0 THEN i END AS rare",
    ],
)
def test_files_are_about_as_small_as_duckdbs(weir, columns):
    theirs = weir.folder / "in.parquet"
    duckdb.connect().execute(f"COPY (SELECT {columns} FROM range(100000) t(i)) TO '{theirs}'")
    weir("run", "-f", theirs, "-e", "out.parquet")
    assert (weir.folder / "out.parquet").stat().st_size <= 1.1 * theirs.stat().st_size
    assert pq.read_table(weir.folder / "out.parquet") == pq.read_table(theirs)


def test_pages_with_no_value_or_one_suit_every_reader(weir):
    rows = [None] * 32768 + [5] + [None] * 32767 + list(range(1000)) + [None] * 33000
    makers = {"delta": int, "lengths": str, "dictionary": lambda n: str(n % 3), "flag": bool}
    makers |= {"empty": lambda _: "", "list": lambda n: [n, None]}
    table = pa.table(
        {name: [None if n is None else make(n) for n in rows] for name, make in makers.items()}
    )
    path = written(weir, table, "--delta-encoding")
    assert pq.read_table(path) == table
    assert duckdb.connect().sql(f"FROM '{path}'").arrow().read_all().cast(table.schema) == table
    assert polars.read_parquet(path).to_arrow().cast(table.schema) == table
