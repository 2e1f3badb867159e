"""Reading Parquet that other programs wrote."""

import datetime
import json
import random
import struct
from decimal import Decimal

import duckdb
import parquet_by_hand as hand
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from parquet_by_hand import INT32, OPTIONAL, REPEATED, REQUIRED, group, ints, leaf, levels, page
from parquet_tables import every_type, nested

FLAT = every_type(2500)
NESTED = nested(700)
LIST, MAP, MAP_KEY_VALUE = 3, 1, 2


def save(weir, table, **options):
    pq.write_table(table, weir.folder / "in.parquet", **options)
    return weir.folder / "in.parquet"


def copied(weir, *arguments):
    """What weir read, seen through a copy that pyarrow reads."""
    weir("run", "-f", "in.parquet", "-e", "out.parquet", *arguments)
    return pq.read_table(weir.folder / "out.parquet")


def values(weir, content=None, **options):
    if content:
        weir.write("in.parquet", content)
    return [next(iter(row.values())) for row in weir.rows("-f", "in.parquet", **options)]


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "zstd", "brotli", "lz4"])
def test_every_codec_in_both_page_versions(weir, codec, version):
    pages = {"data_page_version": version, "data_page_size": 2000, "write_batch_size": 333}
    save(weir, FLAT, compression=codec, write_page_checksum=True, row_group_size=1800, **pages)
    assert copied(weir) == FLAT


@pytest.mark.parametrize("nulls", [0, 0.97])
@pytest.mark.parametrize(
    ("encoding", "stored"),
    [
        ("PLAIN", "BOOLEAN INT32 INT64 FLOAT DOUBLE BYTE_ARRAY FIXED_LEN_BYTE_ARRAY"),
        ("RLE", "BOOLEAN"),
        ("DELTA_BINARY_PACKED", "INT32 INT64"),
        ("DELTA_LENGTH_BYTE_ARRAY", "BYTE_ARRAY"),
        ("DELTA_BYTE_ARRAY", "BYTE_ARRAY FIXED_LEN_BYTE_ARRAY"),
        ("BYTE_STREAM_SPLIT", "INT32 INT64 FLOAT DOUBLE FIXED_LEN_BYTE_ARRAY"),
    ],
)
def test_every_encoding(weir, encoding, stored, nulls):
    table = every_type(1300, nulls)
    options = {"use_dictionary": False, "store_decimal_as_integer": True}
    schema = pq.ParquetFile(save(weir, table, **options)).schema
    chosen = {column.name: encoding for column in schema if column.physical_type in stored.split()}
    save(weir, table, column_encoding=chosen, **options)
    assert copied(weir) == table


def test_a_dictionary_that_gives_way_to_plain_pages(weir):
    save(weir, FLAT, dictionary_pagesize_limit=500, write_batch_size=100)
    assert copied(weir) == FLAT


@pytest.mark.parametrize("version", ["1.0", "2.0"])
def test_nested_values_across_pages(weir, version):
    save(weir, NESTED, data_page_version=version, data_page_size=100, write_batch_size=50)
    assert copied(weir) == NESTED


@pytest.mark.parametrize("version", ["V1", "V2"])
@pytest.mark.parametrize("table", [FLAT, NESTED], ids=["flat", "nested"])
def test_files_of_duckdb(weir, version, table):
    theirs, ours = weir.folder / "in.parquet", weir.folder / "out.parquet"
    database = duckdb.connect()
    database.register("given", table)
    database.execute(f"COPY given TO '{theirs}' (PARQUET_VERSION {version})")
    assert len(copied(weir)) == len(table)
    assert database.sql(f"FROM '{theirs}' EXCEPT ALL FROM '{ours}'").fetchall() == []


@pytest.mark.parametrize("table", [FLAT.drop_columns("uuid"), NESTED], ids=["flat", "nested"])
def test_files_of_polars(weir, table):
    polars.from_arrow(table).write_parquet(weir.folder / "in.parquet")
    expected = pq.read_table(weir.folder / "in.parquet")
    assert copied(weir).cast(expected.schema) == expected


@pytest.mark.parametrize("codec", ["snappy", "uncompressed"])
def test_one_page_for_a_whole_large_column(weir, codec):
    columns = (
        "i * i AS n, CASE WHEN i % 7 > 0 THEN repeat('é', i % 9) || i END AS text, [i, -i] AS pair,"
        "md5(i::text)::uuid AS noise, CASE WHEN i % 20000 = 1 THEN repeat('ab', 200000) ELSE i::text END AS long"
    )
    path = weir.folder / "in.parquet"
    query = f"SELECT {columns} FROM range(70000) t(i)"
    duckdb.connect().execute(f"COPY ({query}) TO '{path}' (COMPRESSION {codec})")
    assert copied(weir) == pq.read_table(path)


def test_a_large_snappy_page_that_copies_from_far_back(weir):
    noise = random.Random(1).randbytes(60_000)
    literals = (b"\xf4" + struct.pack("<H", len(noise) - 1) + noise) * 8
    body = hand.varint(480_004) + literals + b"\x0f" + struct.pack("<I", 479_996)
    pages = page(body, 120_001, size=480_004) + page(b"\4\x0c" + ints(7), 1, size=4)
    weir.write("in.parquet", hand.parquet([leaf("v", INT32)], 120_002, [(pages, 120_002)], {4: 1}))
    assert ints(*copied(weir)["v"].to_pylist()) == noise * 8 + noise[4:8] + ints(7)


def test_types_and_spellings(weir):
    table = pa.table(
        {
            "half": pa.array([1.5], pa.float32()).cast(pa.float16()),
            "big": pa.array([2**64 - 1], pa.uint64()),
            "wide": pa.array([Decimal("-" + "9" * 50 + ".05")], pa.decimal256(60, 2)),
            "doc": pa.array(['{ "a": [1, 2] }'], pa.json_()),
            "fixed": pa.array([b"abc"], pa.binary(3)),
            "names": pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())),
            "pairs": pa.array([[(1, None)]], pa.map_(pa.int8(), pa.int8())),
        }
    )
    save(weir, table)
    assert weir("run", "-f", "in.parquet", "-t", "jsonl").out == (
        f'{{"half":1.5,"big":18446744073709551615,"wide":"-{"9" * 50}.05","doc":{{"a":[1,2]}},'
        '"fixed":"YWJj","names":{"k":1},"pairs":[{"key":1,"value":null}]}\n'
    )
    types = ["float32", "uint64", "text", "json", "binary", "json", "json"]
    assert list(weir.types("in.parquet").values()) == types


@pytest.mark.parametrize(
    ("element", "stored", "expected"),
    [
        (leaf("v", hand.BYTES, more={6: 4}), hand.byte_arrays(b"RED"), "RED"),
        (leaf("v", hand.FIXED, more={2: 12, 6: 21}), ints(14, 2, 3500), "P14M2DT3.5S"),
        (leaf("v", INT32, more={6: 13}), ints(-1), 2**32 - 1),
        (leaf("v", INT32, more={6: 7}), ints(1500), "00:00:01.5"),
        (leaf("v", hand.INT64, more={6: 9}), ints(1000, 0), "1970-01-01T00:00:01Z"),
        (leaf("v", hand.BYTES, more={6: 5, 7: 1, 8: 4}), hand.byte_arrays(b"\xff\x01"), -25.5),
        (leaf("v", INT32, more={10: {2000: {}}}), ints(5), 5),
    ],
    ids=["enum", "interval", "unsigned", "time", "timestamp", "decimal", "unknown"],
)
def test_old_and_unknown_annotations(weir, element, stored, expected):
    (found,) = values(weir, hand.parquet([element], 1, [(page(stored, 1), 1)]))
    assert (found.rstrip("0") if isinstance(found, str) else found) == expected


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        ([leaf("v", INT32, REPEATED)], [1, 2]),
        ([group("v", REQUIRED, 1, LIST), leaf("x", INT32, REPEATED)], [1, 2]),
        ([group("v", REQUIRED, 1, LIST), group("bag", REPEATED, 1), leaf("x", INT32)], [1, 2]),
        ([group("v", REQUIRED, 1, MAP), group("map", REPEATED, 1), leaf("x", INT32)], [1, 2]),
        *(
            ([*outer, group(name, REPEATED, 1), leaf("x", INT32)], [{"x": 1}, {"x": 2}])
            for outer, name in [
                ([], "v"),
                ([group("v", REQUIRED, 1, LIST)], "array"),
                ([group("v", REQUIRED, 1, LIST)], "v_tuple"),
            ]
        ),
    ],
)
def test_old_list_layouts(weir, schema, expected):
    pages = page(levels(0, 1, 0) + levels(1, 1, 0) + ints(1, 2), 3)
    assert values(weir, hand.parquet(schema, 2, [(pages, 3)])) == [expected, []]


def test_a_row_that_goes_on_in_the_next_page(weir):
    pages = page(levels(0) + levels(1) + ints(1), 1) + page(levels(1) + levels(1) + ints(2), 1)
    schema = [group("v", REQUIRED, 1, MAP_KEY_VALUE), group("map", REPEATED, 2)]
    schema += [leaf("k", INT32), leaf("n", INT32)]
    expected = [{"key": 1, "value": 1}, {"key": 2, "value": 2}]
    assert values(weir, hand.parquet(schema, 1, [(pages, 2)] * 2)) == [expected]


def test_levels_packed_high_bit_first(weir):
    schema = [group("v", OPTIONAL, 1), leaf("x", INT32, OPTIONAL)]
    pages = page(bytes([0b10_01_00_10]) + ints(7, 8), 4, level_encoding=4)
    expected = [{"x": 7}, {"x": None}, None, {"x": 8}]
    assert values(weir, hand.parquet(schema, 4, [(pages, 4)])) == expected


@pytest.mark.parametrize("framed", [True, False])
def test_both_layouts_of_the_old_lz4_codec(weir, framed):
    def block(data):
        packed = pa.compress(data, "lz4_raw", asbytes=True)
        return struct.pack(">II", len(data), len(packed)) + packed if framed else packed

    body = block(ints(1, 2)) + block(ints(3)) if framed else block(ints(1, 2, 3))
    content = hand.parquet([leaf("v", INT32)], 3, [(page(body, 3, size=12), 3)], {4: 5})
    assert values(weir, content) == [1, 2, 3]


@pytest.mark.parametrize(
    ("physical", "whole", "real"), [(hand.FLOAT, "i", "f"), (hand.DOUBLE, "q", "d")]
)
def test_alp_vectors_with_exceptions(weir, physical, whole, real):
    first = struct.pack(f"<BBH{whole}B", 1, 0, 1, -10, 8) + bytes(range(0, 40, 5))
    first += struct.pack(f"<H{real}", 3, 0.125)
    second = struct.pack(f"<BBH{whole}B", 1, 1, 0, 4, 0)
    body = struct.pack("<BBBiII", 0, 0, 3, 9, 8, 8 + len(first)) + first + second
    content = hand.parquet([leaf("v", physical)], 9, [(page(body, 9, encoding=10), 9)])
    assert values(weir, content) == [-1, -0.5, 0, 0.125, 1, 1.5, 2, 2.5, 4]


@pytest.mark.parametrize(
    ("moments", "kind"),
    [
        (["0001-01-01T00:00:00", "9999-12-31T23:59:59.999999"], "timestamp"),
        (["1969-12-31T23:59:59.000000001", "2024-01-31T10:00:00"], "timestamp"),
        (["1969-12-31T23:59:59.000000001", "9999-12-31T23:59:59.999999999"], "text"),
    ],
)
def test_int96_keeps_far_dates_and_nanoseconds(weir, moments, kind):
    def stored(text):
        moment = datetime.datetime.fromisoformat(text[:19])
        seconds = moment.hour * 3600 + moment.minute * 60 + moment.second
        nanos = seconds * 10**9 + int(text[20:].ljust(9, "0"))
        return struct.pack("<qi", nanos, moment.toordinal() + 1721425)

    pages = page(b"".join(map(stored, moments)), 2)
    assert values(weir, hand.parquet([leaf("v", hand.INT96)], 2, [(pages, 2)])) == moments
    assert weir.types("in.parquet")["v"].startswith(kind)


def test_rows_far_larger_than_their_neighbours(weir):
    texts = ["small"] * 1500 + [letter * 900_000 for letter in "abc"] * 3 + [None] * 600
    table = pa.table({"n": range(len(texts)), "text": texts, "list": [[text] for text in texts]})
    save(weir, table)
    assert copied(weir) == table


@pytest.mark.parametrize("name", ["a.parq", "a.PQ", "no-suffix", "-"])
def test_found_by_suffix_or_marker(weir, name):
    content = save(weir, pa.table({"n": [1, 2]})).read_bytes()
    weir.write(name, content)
    assert weir.rows("-f", name, stdin=content) == [{"n": 1}, {"n": 2}]


@pytest.mark.parametrize("dictionary", [True, False])
def test_text_that_is_not_utf8_is_a_bad_row(weir, dictionary):
    texts = pa.array([b"ok", b"ok", b"\xc3", b"\xa9", "é".encode()]).view(pa.string())
    save(weir, pa.table({"s": texts}), use_dictionary=dictionary, row_group_size=2 + 2 * dictionary)
    message = weir.fails("run", "-f", "in.parquet")
    assert "row 3" in message and "UTF-8" in message
    rows = weir.rows("-f", "in.parquet", "--on-error", "skip", code=1)
    assert rows == [{"s": "ok"}, {"s": "ok"}, {"s": "é"}]


def test_a_json_value_that_is_not_json_is_a_bad_row(weir):
    save(weir, pa.table({"doc": pa.array(["[1]", "{oops"], pa.json_())}))
    assert "not valid JSON" in weir.fails("run", "-f", "in.parquet")


def one_page(element=None, body=b"\1\0\0\0", rows=1, **changes):
    return hand.parquet([element or leaf("v", INT32)], rows, [(page(body, rows), rows)], **changes)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (one_page(metadata={4: 3}), "LZO"),
        (one_page(footer={8: {1: {}}}), "encrypted"),
        (b"PARE" + bytes(20) + b"PARE", "encrypted"),
        (one_page()[:-3], "cut short"),
        (b"PAR1", "too few"),
        (b"PAR1\xff\xff\xff\x7fPAR1", "larger than the file"),
        (one_page(metadata={9: hand.Long(10**12)}), "outside the file"),
        (one_page(metadata={5: hand.Long(2)}), "counts"),
        (one_page(rows=2**31 - 1), "cut short"),
        (one_page(leaf("v", INT32, more={6: 15}), ints(128)), "int8"),
        (one_page(leaf("v", INT32, more={6: 5, 7: 0, 8: 2}), ints(100)), "decimal(2,0)"),
        (hand.parquet([group("g", OPTIONAL, 1)] * 600 + [leaf("v", INT32)], 0, [(b"", 0)]), "deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(weir, content, message):
    weir.write("in.parquet", content)
    assert message in weir.fails("run", "-f", "in.parquet")


def test_a_flipped_bit_fails_the_checksum(weir):
    path = save(weir, pa.table({"s": ["precious"]}), write_page_checksum=True, compression="none")
    path.write_bytes(path.read_bytes().replace(b"precious", b"pretious", 1))
    assert "checksum" in weir.fails("run", "-f", "in.parquet")


@pytest.mark.parametrize("table", [FLAT.select(range(0, 34, 3)), NESTED.select([1, 5])])
def test_damaged_files_never_crash(weir, table):
    weir("run", "-f", save(weir, table[:300]), "-e", "own.parquet", "--compression", "none")
    chance = random.Random(1)
    for original in (weir.folder / name for name in ("in.parquet", "own.parquet")):
        for _ in range(25):
            content = bytearray(original.read_bytes())
            for _ in range(3):
                content[chance.randrange(4, len(content) - 8)] = chance.randrange(256)
            with weir.start("run", "-f", weir.write("bad.parquet", content), "-t", "jsonl") as run:
                out, err = run.communicate(timeout=20)
            if run.returncode:
                assert run.returncode == 2 and b"bad.parquet" in err, err
            else:
                assert len([json.loads(line) for line in out.splitlines()]) == 300
