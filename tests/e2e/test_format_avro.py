"""Avro, against fastavro in both directions."""

import io
import json
import struct
import uuid
from datetime import UTC, datetime, time
from decimal import Decimal

import fastavro
import pyarrow as pa
import pytest
from columnar import check_damage_is_survived, check_memory_is_flat, mixed_table, python_rows, spelt

CODECS = {"none": "null", "zstd": "zstandard"} | {
    n: n for n in ("deflate", "snappy", "bzip2", "xz")
}
MIXED = mixed_table(1500)


def logical(base, name, /, **more):
    return {"type": base, "logicalType": name, **more}


def record(name, /, **fields):
    members = [{"name": member, "type": kind} for member, kind in fields.items()]
    return {"type": "record", "name": name, "fields": members}


def array(items):
    return {"type": "array", "items": items}


DATE = logical("int", "date")
MONEY = logical("bytes", "decimal", precision=25, scale=4)
MIXED_SCHEMA = record(
    "mixed",
    flag=["null", "boolean"],
    small=["int", "null"],
    large=["null", "long"],
    ratio=["null", "double"],
    word=["null", "string"],
    blob=["null", "bytes"],
    money=["null", MONEY],
    day=["null", DATE],
    moment=["null", logical("long", "local-timestamp-micros")],
    instant=["null", logical("long", "timestamp-micros")],
    words=["null", array(["null", "string"])],
    counts=["null", {"type": "map", "values": ["null", "long"]}],
    points=["null", array(["null", record("point", at=["null", DATE], cost=["null", MONEY])])],
)


def encoded(schema, rows, **options):
    out = io.BytesIO()
    fastavro.writer(out, schema, rows, sync_marker=b"S" * 16, **options)
    return out.getvalue()


def long(number):
    out = io.BytesIO()
    fastavro.schemaless_writer(out, "long", number)
    return out.getvalue()


def container(schema, count, block):
    """For bytes that fastavro will not write."""
    text = json.dumps(schema).encode()
    header = b"Obj\1" + long(1) + long(11) + b"avro.schema" + long(len(text)) + text + long(0)
    return header + b"S" * 16 + long(count) + long(len(block)) + block + b"S" * 16


def copied(weir, table, *options):
    with pa.ipc.new_file(weir.folder / "in.arrow", table.schema) as writer:
        writer.write_table(table)
    done = weir("run", "-f", "in.arrow", "-t", "avro", *options)
    return fastavro.reader(io.BytesIO(done.stdout)), done


@pytest.mark.parametrize("codec", CODECS.values())
def test_reads_every_codec_from_a_pipe(weir, codec):
    rows = python_rows(MIXED)
    data = encoded(MIXED_SCHEMA, rows, codec=codec)
    assert weir.rows("-f", "-", stdin=data, exact=True) == spelt(rows)


@pytest.mark.parametrize("codec", CODECS)
def test_fastavro_reads_back_the_same_nested_rows(weir, codec):
    reader, done = copied(weir, MIXED, "--compression", codec)
    assert (reader.codec, done.err) == (CODECS[codec], "")
    assert list(reader) == python_rows(MIXED)


@pytest.mark.parametrize("codec", ["null", "deflate", "zstandard"])
def test_one_huge_block_is_read_in_order(weir, codec):
    words = [f"{i} " * (i % 3) for i in range(140_000)]
    words[20000] = "x" * 700_000
    data = encoded("string", words, sync_interval=2**30, codec=codec)
    weir("run", "-f", weir.write("in.avro", data), "-e", "out.arrow")
    assert pa.ipc.open_file(weir.folder / "out.arrow").read_all()["value"].to_pylist() == words


def test_logical_and_named_types(weir):
    wide = Decimal("-" + "1234567890" * 5 + ".5")
    identifier = uuid.UUID(int=2**100 + 5)
    cases = {
        "suit": ({"type": "enum", "name": "a.Suit", "symbols": ["A", "B"]}, "B", "text", "B"),
        "again": ("a.Suit", "A", "text", "A"),
        "code": ({"type": "fixed", "name": "Code", "size": 2}, b"ab", "binary", "YWI="),
        "single": ("float", 0.1, "float32", Decimal("0.1")),
        "id": (logical("string", "uuid"), identifier, "uuid", str(identifier)),
        "clock": (logical("int", "time-millis"), time(1, 2, 3, 4000), "time", "01:02:03.004"),
        "nanos": (logical("long", "timestamp-nanos"), -1, "timestamptz", "1969-12-31T23:59:59.999999999Z"),
        "wide": (logical("bytes", "decimal", precision=60, scale=1), wide, "text", str(wide)),
        "span": (
            logical("fixed", "duration", name="Span", size=12),
            struct.pack("<3I", 1, 2, 3500),
            "text",
            "P1M2DT3.5S",
        ),
        "any_scale": (logical("bytes", "big-decimal"), b"\2\xfb\4", "text", "-0.05"),
        "unknown": (logical("long", "lunar-month"), 5, "int64", 5),
    }  # fmt: skip
    schema = record("r", **{name: case[0] for name, case in cases.items()})
    weir.write("in.avro", encoded(schema, [{name: case[1] for name, case in cases.items()}]))
    types = {name: kind.split("(")[0] for name, kind in weir.types("in.avro").items()}
    assert types == {name: case[2] for name, case in cases.items()}
    assert weir.rows("-f", "in.avro", exact=True) == [{n: case[3] for n, case in cases.items()}]


def test_unions_and_recursive_types_keep_their_values_through_a_copy(weir):
    node = record("Node", label="string", children=array("Node"))
    rows = [
        {"either": "7", "tree": {"label": "a", "children": [{"label": "b", "children": []}]}},
        {"either": 7, "tree": {"label": "c", "children": []}},
        {"either": None, "tree": {"label": "d", "children": []}},
    ]
    weir.write("in.avro", encoded(record("r", either=["null", "string", "long"], tree=node), rows))
    weir("run", "-f", "in.avro", "-e", "out.avro")
    assert weir.rows("-f", "in.avro") == weir.rows("-f", "out.avro") == rows


def test_array_blocks_may_state_their_size(weir):
    block = long(-2) + long(2) + long(5) + long(6) + long(1) + long(7) + long(0)
    assert weir.rows("-f", "-", stdin=container(array("int"), 1, block)) == [{"value": [5, 6, 7]}]


def test_a_query_passes_over_the_other_columns(weir):
    rows = python_rows(MIXED[:200])
    weir.write("t.avro", encoded(MIXED_SCHEMA, rows))
    for name in ("flag", "instant"):
        found = weir.rows("-f", "t.avro", "-q", f"SELECT {name} FROM t")
        assert found == [{name: spelt(row[name])} for row in rows]


def test_names_that_avro_forbids_are_announced_and_come_back(weir):
    table = pa.table({"a b": [1], "a_b": [2], "名": [3], "1st": [{"x-y": 4}]})
    reader, done = copied(weir, table)
    assert list(reader) == [{"a_b_2": 1, "a_b": 2, "_x540D": 3, "_1st": {"x_y": 4}}]
    assert all(f'"{name}"' in done.err for name in ("a b", "名", "1st", "x-y"))
    assert weir.rows("-f", "-", stdin=done.stdout) == table.to_pylist()


def test_types_that_avro_lacks_keep_their_values(weir):
    moment = datetime(9999, 12, 31, tzinfo=UTC)
    table = pa.table(
        {
            "most": pa.array([2**64 - 1], pa.uint64()),
            "word": pa.array([2**32 - 1], pa.uint32()),
            "tiny": pa.array([-128], pa.int8()),
            "end": pa.array([moment], pa.timestamp("s", "UTC")),
            "clock": pa.array([time(1, 2, 3)], pa.time32("s")),
            "id": pa.array([uuid.UUID(int=5).bytes], pa.uuid()),
        }
    )
    assert list(copied(weir, table)[0]) == table.to_pylist()
    by_number = pa.table({"m": pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string()))})
    assert list(copied(weir, by_number)[0]) == [{"m": [{"key": 1, "value": "a"}]}]
    done = copied(weir, pa.table({"fine": pa.array([1], pa.time64("ns"))}))[1]
    assert '"fine"' in done.err
    assert weir.rows("-f", "-", stdin=done.stdout) == [{"fine": "00:00:00.000000001"}]


def test_a_string_that_is_not_utf8_is_a_bad_row(weir):
    weir.write("in.avro", container("string", 3, b"\2a\2\xff\2c"))
    assert "row 2" in weir.fails("run", "-f", "in.avro")
    kept = weir.rows("-f", "in.avro", "--on-error", "skip", code=1)
    assert kept == [{"value": "a"}, {"value": "c"}]


@pytest.mark.parametrize(
    ("schema", "count", "block", "fault"),
    [
        ("int", 1, long(2**31), "32 bits"),
        ("int", 1, long(1) + long(2), "longer than its rows"),
        ("int", 3, long(1) + long(2), "row 3"),
        ("bytes", 1, long(2**40), "past the end"),
        (["null", "int"], 1, long(2), "no such branch"),
        (logical("bytes", "decimal", precision=2), 1, b"\2\x7f", "more digits"),
        (record("Loop", next="Loop"), 1, b"", "nested more than"),
        ("Missing", 0, b"", "Missing"),
    ],
)
def test_a_value_that_breaks_its_type_is_refused(weir, schema, count, block, fault):
    assert fault in weir.fails("run", "-f", "-", stdin=container(schema, count, block))


def test_a_wrong_checksum_is_noticed(weir):
    data = encoded("string", ["some words"], codec="snappy").replace(b"words", b"birds")
    assert "checksum" in weir.fails("run", "-f", "-", stdin=data)


def test_damage_never_crashes(weir):
    check_damage_is_survived(weir, "in.avro", encoded(MIXED_SCHEMA, python_rows(MIXED[:100])))


def test_one_huge_block_is_read_in_flat_memory(weir):
    def encode(table):
        return encoded("string", table["value"].to_pylist(), sync_interval=2**30, codec="zstandard")

    check_memory_is_flat(weir, encode)
