"""ORC, against pyarrow's writer, and against files built here from the specification for what
that cannot write."""

import ctypes
import itertools
import random
import string
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.orc
import pytest
from columnar import check_damage_is_survived, check_memory_is_flat, mixed_table, python_rows, spelt

MIXED = mixed_table(3000)
LONG, STRING, TIMESTAMP, DECIMAL, DATE = 4, 7, 9, 14, 15
DATA, LENGTH, SECONDARY = 1, 2, 5


def encoded(table, **options):
    sink = pa.BufferOutputStream()
    pyarrow.orc.write_table(table, sink, **options)
    return sink.getvalue().to_pybytes()


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def signed(number):
    return varint(number * 2 if number >= 0 else -number * 2 - 1)


def literals(numbers, spell=signed):
    return bytes([256 - len(numbers)]) + b"".join(map(spell, numbers))


def message(*fields):
    return b"".join(
        varint(tag << 3) + varint(value)
        if isinstance(value, int)
        else varint(tag << 3 | 2) + varint(len(value)) + value
        for tag, value in fields
    )


def built(kind, rows, streams, zone=b"", footer=(), codec=0, pack=bytes):
    """A file of version 0.11 with one column and one stripe."""
    streams = {number: pack(data) for number, data in streams.items()}
    listed = [(1, message((1, number), (2, 0), (3, len(data)))) for number, data in streams.items()]
    data = b"".join(streams.values())
    stripe_footer = pack(message(*listed, (2, b""), (3, zone)))
    stripe = message((1, 3), (3, len(data)), (4, len(stripe_footer)), (5, rows))
    tail = pack(message((3, stripe), (4, message((1, kind))), (6, rows), *footer))
    script = message((1, len(tail)), (2, codec), (4, b"\0\x0b"), (8000, b"ORC"))
    return b"ORC" + data + stripe_footer + tail + script + bytes([len(script)])


def values(weir, data, **options):
    return [row["value"] for row in weir.rows("-f", "-", stdin=data, exact=True, **options)]


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "uncompressed", "file_version": "0.11"},
        {"compression": "zlib", "file_version": "0.11", "dictionary_key_size_threshold": 1},
        {"compression": "snappy", "stripe_size": 4096, "batch_size": 500},
        {"compression": "lz4", "dictionary_key_size_threshold": 1},
        {"compression": "zstd"},
    ],
    ids=lambda options: options["compression"],
)
def test_reads_every_codec_version_and_encoding(weir, options):
    weir.write("in.orc", encoded(MIXED, **options))
    assert weir.rows("-f", "in.orc", exact=True) == spelt(python_rows(MIXED))


@pytest.mark.parametrize("version", ["0.11", "0.12"])
def test_every_kind_of_integer_run_across_chunks(weir, version):
    chance = random.Random(2)
    numbers = []
    for bits in range(1, 64):
        base = chance.randrange(-(2**bits), 2**bits) // 2
        steps = [chance.randrange(2 ** max(bits - 11, 1)) for _ in range(300)]
        numbers += [base] * chance.randrange(3, 12) + list(range(base, base - 900, -3))
        numbers += [*itertools.accumulate(steps), *itertools.accumulate(-step for step in steps)]
        numbers += [chance.randrange(-(2**bits), 2**bits) for _ in range(600)]
        numbers += [chance.randrange(2**bits if i % 97 == 0 else 9) - 4 for i in range(1100)]
    table = pa.table({"n": [*numbers, 2**63 - 1, -(2**63)]})
    weir.write("in.orc", encoded(table, file_version=version, compression="zlib"))
    weir("run", "-f", "in.orc", "-e", "out.arrow")
    assert pa.ipc.open_file(weir.folder / "out.arrow").read_all().equals(table)


def test_narrow_types_unions_and_maps_with_other_keys(weir):
    tags = pa.array([0, 1, 0], pa.int8())
    table = pa.table(
        {
            "byte": pa.array([-128, None, 127], pa.int8()),
            "short": pa.array([None, -32768, 5], pa.int16()),
            "single": pa.array([0.5, float("nan"), None], pa.float32()),
            "either": pa.UnionArray.from_sparse(tags, [pa.array([1, 2, 3]), pa.array("abc")]),
            "by_number": pa.array([[(1, "a")], None, []], pa.map_(pa.int32(), pa.string())),
        }
    )
    rows = weir.rows("-f", "-", stdin=encoded(table))
    assert [list(row.values()) for row in rows] == [
        [-128, None, 0.5, 1, [{"key": 1, "value": "a"}]],
        [None, -32768, "NaN", "b", None],
        [127, 5, None, 3, []],
    ]


def test_timestamps_before_1970_and_beyond_nanoseconds(weir):
    moments = [datetime(9999, 12, 31, 23, 59, 59, 999999), datetime(1, 1, 1), None]
    early = [datetime(1969, 7, 20, 20, 17, 40, 250000), datetime(1900, 1, 1), None]
    table = pa.table({"far": moments, "early": early})
    assert weir.rows("-f", "-", stdin=encoded(table)) == spelt(table.to_pylist())


def test_a_far_timestamp_with_nanoseconds_keeps_them_as_text(weir):
    seconds = int((datetime(9999, 12, 31) - datetime(2015, 1, 1)).total_seconds())
    streams = {DATA: literals([seconds]), SECONDARY: literals([7 << 3], varint)}
    assert values(weir, built(TIMESTAMP, 1, streams)) == ["9999-12-31T00:00:00.000000007"]


@pytest.mark.parametrize("name", ["America/Los_Angeles", "Australia/Lord_Howe"])
def test_a_timestamp_is_what_the_writers_clock_showed(weir, name):
    zone = ZoneInfo(name)
    clocks = ["2021-03-14T01:59:59", "2021-03-14T03:00:00", "1950-01-01T12:00:00"]
    clocks += ["2021-10-03T01:59:59", "2021-10-03T02:30:00", "2100-07-01T00:00:00"]
    epoch = datetime(2015, 1, 1, tzinfo=zone).timestamp()
    seconds = [
        int(datetime.fromisoformat(c).replace(tzinfo=zone).timestamp() - epoch) for c in clocks
    ]
    streams = {DATA: literals(seconds), SECONDARY: literals([0] * len(clocks))}
    data = built(TIMESTAMP, len(clocks), streams, name.encode())
    assert values(weir, data, env={"TZ": "Asia/Tokyo"}) == clocks
    assert "Mars/Base" in weir.fails(
        "run", "-f", "-", stdin=built(TIMESTAMP, 6, streams, b"Mars/Base")
    )


@pytest.mark.parametrize(
    ("calendar", "days"),
    [
        (1, ["0001-01-01", "1582-10-04", "1582-10-15"]),
        (2, ["0000-12-30", "1582-10-14", "1582-10-15"]),
    ],
)
def test_early_dates_follow_the_writers_calendar(weir, calendar, days):
    reform = (date(1582, 10, 15) - date(1970, 1, 1)).days
    streams = {DATA: literals([-719164, reform - 1, reform])}
    assert values(weir, built(DATE, 3, streams, footer=[(11, calendar)])) == days


def test_decimals_with_no_declared_scale_keep_every_digit(weir):
    def decimals(*pairs):
        data = b"".join(signed(digits) for digits, _ in pairs)
        streams = {DATA: data, SECONDARY: literals([scale for _, scale in pairs])}
        return values(weir, built(DECIMAL, len(pairs), streams))

    assert decimals((-123456789, 9), (5, 0)) == [Decimal("-0.123456789"), 5]
    assert decimals((10**37, 0), (1, 30)) == [str(10**37), "0." + "0" * 29 + "1"]


def lzo_chunk(block):
    return (len(block) * 2).to_bytes(3, "little") + block


@pytest.mark.parametrize("compressor", ["lzo1x_1_compress", "lzo1x_999_compress"])
def test_lzo_matches_of_every_length_and_distance(weir, compressor):
    compress = getattr(ctypes.CDLL("liblzo2.so.2"), compressor)

    def pack(data):
        out, size = ctypes.create_string_buffer(2 * len(data) + 99), ctypes.c_size_t()
        work = ctypes.create_string_buffer(1 << 20)
        compress(data, ctypes.c_size_t(len(data)), out, ctypes.byref(size), work)
        return lzo_chunk(out.raw[: size.value])

    chance, text = random.Random(1), "ab" * 200
    while len(text) < 60_000:
        text += "".join(chance.choices(string.ascii_letters, k=chance.choice([0, 1, 3, 9, 300])))
        start = chance.randrange(len(text))
        text += text[start : start + chance.choice([2, 3, 8, 40, 600])]
    streams = {DATA: text.encode(), LENGTH: literals([len(text)], varint)}
    assert values(weir, built(STRING, 1, streams, codec=3, pack=pack)) == [text]


@pytest.mark.parametrize(
    "block",
    [b"\x15ab", b"\x15abcd", b"\x15abcd\x40\x01\x11\0\0", b"\x15abcd\x20" + b"\0" * 9],
    ids=["short run", "no end", "match before the start", "endless length"],
)
def test_a_damaged_lzo_block_is_refused(weir, block):
    data = built(LONG, 1, {DATA: literals([0])}, codec=3, pack=lambda _: lzo_chunk(block))
    assert "LZO block is damaged" in weir.fails("run", "-f", "-", stdin=data)


def test_a_query_reads_only_its_columns_and_broken_text_is_a_bad_row(weir):
    data = encoded(pa.table({"word": ["good", "oops"], "n": [1, 2]}))
    weir.write("t.orc", data.replace(b"oops", b"\xffops"))
    assert weir.rows("-f", "t.orc", "-q", "SELECT n FROM t") == [{"n": 1}, {"n": 2}]
    assert "row 2" in weir.fails("run", "-f", "t.orc")
    assert weir.rows("-f", "t.orc", "--on-error", "skip", code=1) == [{"word": "good", "n": 1}]


def test_masked_values_of_encrypted_columns_are_not_passed_off_as_data(weir):
    data = built(LONG, 1, {DATA: literals([0])}, footer=[(10, message((4, 1)))])
    assert "encrypted" in weir.fails("run", "-f", "-", stdin=data)


def test_a_stream_that_is_too_short_is_refused(weir):
    data = built(LONG, 3, {DATA: literals([1, 2])})
    assert "ends before its values" in weir.fails("run", "-f", "-", stdin=data)


@pytest.mark.parametrize("compression", ["uncompressed", "snappy"])
def test_damage_never_crashes(weir, compression):
    data = encoded(MIXED[:40], compression=compression, dictionary_key_size_threshold=0.5)
    check_damage_is_survived(weir, "in.orc", data)


def test_one_huge_stripe_is_read_in_flat_memory(weir):
    check_memory_is_flat(weir, lambda table: encoded(table, compression="lz4", stripe_size=2**30))
