"""Compressed streams and zip archives, made and read by Python's own codecs and by cramjam."""

import bz2
import gzip
import io
import lzma
import random
import warnings
import zipfile

import cramjam
import pyarrow as pa
import pytest


def unpack_with_arrow(codec):
    return lambda data: pa.CompressedInputStream(pa.BufferReader(data), codec).read()


CODECS = {
    "gz": (gzip.compress, gzip.decompress),
    "bz2": (bz2.compress, bz2.decompress),
    "xz": (lambda data: lzma.compress(data, preset=0), lzma.decompress),
    "zst": (lambda data: bytes(cramjam.zstd.compress(data)), unpack_with_arrow("zstd")),
    "lz4": (lambda data: pa.compress(data, "lz4", asbytes=True), unpack_with_arrow("lz4")),
}
each_codec = pytest.mark.parametrize("suffix", CODECS)

DICE = random.Random(1)
TABLE = b"id,word\n" + b"".join(b"%d,w%x\n" % (i, DICE.getrandbits(64)) for i in range(30_000))
SMALL_TABLE = TABLE[: TABLE.index(b"\n2000,") + 1]


@each_codec
def test_members_are_read_end_to_end_from_a_pipe(weir, suffix):
    pack = CODECS[suffix][0]
    members = pack(TABLE[:3]) + pack(b"") + pack(TABLE[3:400_000]) + pack(TABLE[400_000:])
    assert weir("run", "-f", "-", stdin=members).stdout == TABLE


@each_codec
def test_other_readers_unpack_what_is_written(weir, suffix):
    weir("run", "-f", weir.write("in.csv", TABLE), "-e", f"out.csv.{suffix}")
    assert CODECS[suffix][1]((weir.folder / f"out.csv.{suffix}").read_bytes()) == TABLE


@each_codec
def test_an_empty_result_is_still_a_valid_stream(weir, suffix):
    weir("run", "-f", weir.write("in.csv", "id\n"), "-e", f"out.jsonl.{suffix}")
    packed = (weir.folder / f"out.jsonl.{suffix}").read_bytes()
    assert packed and CODECS[suffix][1](packed) == b""


@each_codec
@pytest.mark.parametrize("lost", [1, 12])
def test_a_stream_cut_short_publishes_nothing(weir, suffix, lost):
    source = weir.write(f"in.csv.{suffix}", CODECS[suffix][0](SMALL_TABLE)[:-lost])
    assert "cut short" in weir.fails("run", "-f", source, "-e", "out.csv")
    assert not (weir.folder / "out.csv").exists()


@each_codec
def test_a_changed_byte_in_a_written_stream_is_noticed(weir, suffix):
    weir("run", "-f", weir.write("in.csv", SMALL_TABLE), "-e", f"in.csv.{suffix}")
    packed = bytearray((weir.folder / f"in.csv.{suffix}").read_bytes())
    packed[len(packed) // 2] ^= 1
    weir.fails("run", "-f", weir.write(f"in.csv.{suffix}", bytes(packed)), "-e", "out.csv")
    assert not (weir.folder / "out.csv").exists()


@each_codec
def test_other_bytes_after_a_stream_are_not_dropped_silently(weir, suffix):
    source = weir.write(
        f"in.csv.{suffix}", CODECS[suffix][0](b"id\n1\n") + b"2\n3\n4\n5\n6\n7\n8\n"
    )
    weir.fails("run", "-f", source, "-e", "out.csv")
    assert not (weir.folder / "out.csv").exists()


def test_gzip_headers_may_be_long_and_members_padded(weir):
    packed = io.BytesIO()
    with gzip.GzipFile("n" * 600_000, "wb", fileobj=packed) as member:
        member.write(b"id\n1\n")
    source = weir.write("in.csv.gz", packed.getvalue() + gzip.compress(b"2\n") + bytes(512))
    assert weir.rows("-f", source) == [{"id": 1}, {"id": 2}]


def zipped(*members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive, warnings.catch_warnings(action="ignore"):
        for name, content in members:
            archive.writestr(name, content)
    return packed.getvalue()


def test_a_zip_is_read_like_a_folder_without_finder_litter(weir):
    litter = [("days/", ""), ("__MACOSX/days/._1.csv", b"\0\5\26\7")]
    archive = zipped(*litter, ("days/1.csv", "id\n1\n"), ("days/2.csv", "id\n2.5\n"))
    assert weir.rows("-f", weir.write("in.zip", archive)) == [{"id": 1}, {"id": 2.5}]
    assert weir.rows("-f", "in.zip", "--member", "days/2*") == [{"id": 2.5}]


def test_a_zip_is_recognised_on_a_pipe(weir):
    assert weir("run", "-f", "-", stdin=zipped(("a.csv", TABLE))).stdout == TABLE


def test_a_damaged_or_ambiguous_zip_is_refused(weir):
    archive = zipped(("a.csv", "id\n1234\n"), method=zipfile.ZIP_STORED)
    assert "CRC" in weir.fails("run", "-f", weir.write("a.zip", archive.replace(b"1234", b"1235")))
    assert "cut short" in weir.fails("run", "-f", weir.write("b.zip", archive[:-30]))
    twins = zipped(("a.csv", "id\n1\n"), ("a.csv", "id\n2\n"))
    assert "two members" in weir.fails("run", "-f", weir.write("c.zip", twins))
