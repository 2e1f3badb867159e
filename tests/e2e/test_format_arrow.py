"""Arrow IPC, against pyarrow in both directions."""

import struct
import uuid
from datetime import date, datetime, time, timedelta
from decimal import Decimal

import polars as pl
import pyarrow as pa
import pytest
from columnar import check_damage_is_survived, check_memory_is_flat, mixed_table, python_rows, spelt

MIXED = mixed_table(3000)


def encoded(table, stream=False, rows=None, **options):
    sink = pa.BufferOutputStream()
    new = pa.ipc.new_stream if stream else pa.ipc.new_file
    with new(sink, table.schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        writer.write_table(table, max_chunksize=rows)
    return sink.getvalue().to_pybytes()


def written(weir, name):
    table = pa.ipc.open_file(weir.folder / name).read_all()
    table.validate(full=True)
    return table


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_reads_files_and_streams_by_name_and_from_a_pipe(weir, stream, compression):
    data = encoded(MIXED, stream, rows=701, compression=compression)
    expected = spelt(python_rows(MIXED))
    assert weir.rows("-f", weir.write("in.arrow", data), exact=True) == expected
    assert weir.rows("-f", "-", stdin=data, exact=True) == expected


def test_detects_and_reads_the_framing_before_version_0_15(weir):
    table = pa.table({"n": [1, None]})
    data = encoded(table, True, use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
    assert weir.rows("-f", "-", stdin=data) == table.to_pylist()


def layouts(count):
    """Each layout that is converted, in a batch long enough to be read in several parts."""
    numbers = pa.array([None if i % 7 == 3 else i for i in range(count)])
    words = pa.array([None if i % 5 == 1 else f"word {i} " * (i % 4) for i in range(count)])
    tags = pa.array([5 if i % 2 else 9 for i in range(count)], pa.int8())
    halves = pa.array([i // 2 for i in range(count)], pa.int32())
    backwards = pa.array(range(count - 1, -1, -1), pa.int32())
    ends = pa.array(range(4, count + 1, 4), pa.int32())
    return pa.table(
        {
            "nothing": pa.nulls(count),
            "large": words.cast(pa.large_string()),
            "view": words.cast(pa.string_view()),
            "fixed": pa.array(
                [i.to_bytes(3) if i % 3 else None for i in range(count)], pa.binary(3)
            ),
            "dictionary": pa.DictionaryArray.from_arrays(backwards, words),
            "runs": pa.RunEndEncodedArray.from_arrays(ends, words[: len(ends)]),
            "pairs": pa.FixedSizeListArray.from_arrays(pa.concat_arrays([numbers, numbers]), 2),
            "list_view": pa.ListViewArray.from_arrays(
                backwards, [min(i, 2) for i in range(count)], numbers
            ),
            "sparse": pa.UnionArray.from_sparse(tags, [numbers, words], type_codes=[5, 9]),
            "dense": pa.UnionArray.from_dense(tags, halves, [numbers, words], type_codes=[5, 9]),
        }
    )


def test_unpacks_views_dictionaries_runs_and_unions(weir):
    table = layouts(12000)
    assert weir.rows("-f", weir.write("in.arrow", encoded(table))) == spelt(table.to_pylist())


def test_types_that_weir_lacks_keep_every_digit(weir):
    wide = "-" + "1234567890" * 6 + ".25"
    cases = {
        "half": (pa.array([-0.375]).cast(pa.float16()), "float32", Decimal("-0.375")),
        "short": (pa.array([Decimal("-1.5")], pa.decimal32(4, 1)), "decimal(4,1)", Decimal("-1.5")),
        "hundreds": (pa.array([Decimal("12E2")], pa.decimal128(3, -2)), "decimal(5,0)", 1200),
        "wide": (pa.array([Decimal(wide)], pa.decimal256(70, 2)), "text", wide),
        "day": (pa.array([date(1969, 12, 31)], pa.date64()), "date", "1969-12-31"),
        "wait": (pa.array([timedelta(seconds=90)], pa.duration("ms")), "int64", 90000),
        "span": (pa.array([pa.MonthDayNano([1, -2, 3_500_000_000])]), "text", "P1M-2DT3.5S"),
        "free": (pa.array(['{ "a": [1, 2] }'], pa.json_()), "json", {"a": [1, 2]}),
        "byte": (pa.array([7], pa.int8()).cast(pa.bool8()), "bool", True),
        "by_number": (
            pa.array([[(1, "a")]], pa.map_(pa.int8(), pa.string())),
            "json",
            [{"key": 1, "value": "a"}],
        ),
    }
    weir.write("in.arrow", encoded(pa.table({name: case[0] for name, case in cases.items()})))
    assert weir.types("in.arrow") == {name: case[1] for name, case in cases.items()}
    assert weir.rows("-f", "in.arrow", exact=True) == [{n: case[2] for n, case in cases.items()}]


def test_a_value_beyond_its_declared_type_is_a_bad_row_that_a_wider_type_keeps(weir):
    days = pa.array([0, 86_400_001]).view(pa.date64())
    sums = pa.array([1, 12345]).view(pa.decimal64(3, 2))
    weir.write("in.arrow", encoded(pa.table({"day": days, "sum": sums}), rows=1))
    assert "row 2" in weir.fails("run", "-f", "in.arrow")
    wider = ["--column", "day:timestamp", "--column", "sum:decimal(9,2)"]
    assert weir.rows("-f", "in.arrow", *wider, exact=True) == [
        {"day": "1970-01-01T00:00:00", "sum": Decimal("0.01")},
        {"day": "1970-01-02T00:00:00.001", "sum": Decimal("123.45")},
    ]


@pytest.mark.parametrize("deltas", [False, True])
def test_each_batch_uses_the_dictionary_of_its_time(weir, deltas):
    words = [f"w{i}" for i in range(60)]
    chunks = [
        pa.DictionaryArray.from_arrays(
            [size - 1, None, 0], words[:size] if deltas else words[-size:]
        )
        for size in range(1, 60)
    ]
    table = pa.table({"word": pa.chunked_array(chunks)})
    data = encoded(table, True, emit_dictionary_deltas=deltas)
    assert weir.rows("-f", "-", stdin=data) == table.to_pylist()


def test_reads_what_polars_writes(weir):
    table = MIXED.drop_columns("counts")
    pl.from_arrow(table).write_ipc(weir.folder / "in.ipc", compression="lz4")
    assert weir.rows("-f", "in.ipc", exact=True) == spelt(table.to_pylist())


@pytest.mark.parametrize("compression", ["lz4", "zstd"])
def test_a_compressed_batch_too_large_for_memory_is_read_whole(weir, compression):
    table = pa.table({"n": pa.arange(0, 700_000), "word": pa.repeat("x" * 20, 700_000)})
    data = encoded(table, True, compression=compression)
    weir("run", "-f", "-", "-e", "out.arrow", stdin=data)
    assert written(weir, "out.arrow").equals(table)


def test_a_query_reads_only_its_columns(weir):
    offsets = pa.py_buffer(struct.pack("<2i", 0, 1))
    broken = pa.Array.from_buffers(pa.string(), 1, [None, offsets, pa.py_buffer(b"\xff")])
    weir.write("t.arrow", encoded(pa.table({"word": broken, "n": [4]})))
    assert weir.rows("-f", "t.arrow", "-q", "SELECT n FROM t") == [{"n": 4}]
    message = weir.fails("run", "-f", "t.arrow")
    assert '"word"' in message and "UTF-8" in message


@pytest.mark.parametrize("compression", ["none", "lz4", "zstd"])
def test_pyarrow_reads_back_the_same_nested_table(weir, compression):
    weir.write("in.arrow", encoded(MIXED, rows=100))
    weir("run", "-f", "in.arrow", "-e", "out.arrow", "--compression", compression)
    assert written(weir, "out.arrow").equals(MIXED)


def test_writes_every_flat_type_as_itself(weir):
    integers = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
    columns = {name: pa.array([100, None], name) for name in [*integers, "float32"]}
    for unit in ("s", "ms", "us", "ns"):
        clock = pa.time32(unit) if unit in ("s", "ms") else pa.time64(unit)
        columns[f"time_{unit}"] = pa.array([time(23, 59, 58), None], clock)
        columns[f"moment_{unit}"] = pa.array([datetime(1969, 1, 2), None], pa.timestamp(unit))
        columns[f"wait_{unit}"] = pa.array([-5, None], pa.duration(unit))
    columns["id"] = pa.array([uuid.UUID(int=2**100 + 5).bytes, None], pa.uuid())
    columns["free"] = pa.array(['"a"', "1"], pa.json_())
    table = pa.table(columns)
    weir("run", "-f", weir.write("in.arrow", encoded(table)), "-e", "out.arrow")
    assert written(weir, "out.arrow").equals(table)


def test_nested_json_is_written_nested_to_a_stream(weir):
    weir.write("in.jsonl", '{"a":{"b":[1,2]}}\n{"a":{"c":"x"}}\n{"a":null}\n')
    table = pa.ipc.open_stream(weir("run", "-f", "in.jsonl", "-t", "arrows").stdout).read_all()
    assert table["a"].to_pylist() == [{"b": [1, 2], "c": None}, {"b": None, "c": "x"}, None]


def test_no_rows_keep_their_columns(weir):
    weir("run", "-f", weir.write("in.arrow", encoded(MIXED[:0])), "-e", "out.arrow")
    assert written(weir, "out.arrow").equals(MIXED[:0])


def test_rows_are_not_lost_silently_at_the_end_of_a_stream(weir):
    data = encoded(pa.table({"n": [1]}), True)
    assert "cut short" in weir("run", "-f", "-", stdin=data[:-8]).err
    assert "more data follows" in weir.fails("run", "-f", "-", stdin=data + data)


@pytest.mark.parametrize(
    ("column", "stored", "changed", "fault"),
    [
        (pa.array(["a" * 77, "b"]), 77, 99, "offsets go backwards"),
        (pa.array([[1] * 77]), 77, 78, "shorter than its parent"),
        (pa.DictionaryArray.from_arrays(pa.array([77], "int32"), [0] * 80), 77, 80, "dictionary"),
        (pa.array([77], pa.time32("s")), 77, 90000, "outside the day"),
    ],
)
def test_a_value_that_breaks_its_type_is_refused(weir, column, stored, changed, fault):
    before, found, after = encoded(pa.table({"c": column}), True).rpartition(
        struct.pack("<i", stored)
    )
    assert found
    data = before + struct.pack("<i", changed) + after
    assert fault in weir.fails("run", "-f", "-", stdin=data)


@pytest.mark.parametrize("stream", [False, True])
def test_damage_never_crashes(weir, stream):
    table = layouts(8) if stream else MIXED[:8]
    check_damage_is_survived(weir, "in.arrow", encoded(table, stream))


@pytest.mark.parametrize("compression", [None, "zstd"])
def test_one_huge_batch_is_read_in_flat_memory(weir, compression):
    check_memory_is_flat(weir, lambda table: encoded(table, compression=compression))
