"""What the Arrow, Avro and ORC tests share."""

import base64
import json
import math
import random
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

WORDS = ["", "plain", 'quo"te\\', "line\nbreak", "名前", "émoji 🦫", "long value " * 7]


def spelt(value):
    """A Python value as `weir.rows(exact=True)` gives it."""
    if isinstance(value, dict):
        return {key: spelt(member) for key, member in value.items()}
    if isinstance(value, list):
        return [spelt(item) for item in value]
    if isinstance(value, float):
        return Decimal(repr(value)) if math.isfinite(value) else json.dumps(value)
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime | time):
        text = value.replace(tzinfo=None).isoformat()
        return (text.rstrip("0") if "." in text else text) + ("Z" if value.tzinfo else "")
    if isinstance(value, date | uuid.UUID):
        return str(value)
    return value


def python_rows(table):
    return table.to_pylist(maps_as_pydicts="strict")


def mixed_table(count, seed=1):
    """Types that all three formats have, with NULLs at every level."""
    chance = random.Random(seed)
    start = datetime(1971, 1, 1)

    def maybe(make):
        return None if chance.random() < 0.15 else make()

    def some(make):
        return [maybe(make) for _ in range(chance.randrange(4))]

    def whole():
        return chance.randrange(-(2 ** chance.randrange(63)), 2 ** chance.randrange(63))

    def word():
        return chance.choice(WORDS)

    def moment():
        return start + timedelta(microseconds=chance.randrange(2 * 10**15))

    def money():
        return Decimal(whole()).scaleb(-4)

    point = pa.struct([("at", pa.date32()), ("cost", pa.decimal128(25, 4))])
    columns = {
        "flag": (pa.bool_(), lambda: chance.random() < 0.5),
        "small": (pa.int32(), lambda: chance.randrange(-(2**31), 2**31)),
        "large": (pa.int64(), whole),
        "ratio": (pa.float64(), lambda: chance.uniform(-1e6, 1e6)),
        "word": (pa.string(), word),
        "blob": (pa.binary(), lambda: chance.randbytes(chance.randrange(40))),
        "money": (pa.decimal128(25, 4), money),
        "day": (pa.date32(), lambda: moment().date()),
        "moment": (pa.timestamp("us"), moment),
        "instant": (pa.timestamp("us", "UTC"), lambda: moment().replace(tzinfo=UTC)),
        "words": (pa.list_(pa.string()), lambda: some(word)),
        "counts": (
            pa.map_(pa.string(), pa.int64()),
            lambda: {word(): number for number in some(whole)},
        ),
        "points": (
            pa.list_(point),
            lambda: some(lambda: {"at": maybe(lambda: moment().date()), "cost": maybe(money)}),
        ),
    }
    return pa.table(
        {
            name: pa.array([maybe(make) for _ in range(count)], kind)
            for name, (kind, make) in columns.items()
        }
    )


def check_damage_is_survived(weir, name, data, cuts=6, changes=30):
    """A cut file fails; a file with other bytes fails or is read, and never crashes."""
    for part in range(1, cuts + 1):
        weir.write(name, data[: len(data) * part // (cuts + 1) | 1])
        assert name in weir.fails("run", "-f", name, "-e", "cut.jsonl")
        assert not (weir.folder / "cut.jsonl").exists()
    chance = random.Random(len(data))
    refused = 0
    for _ in range(changes):
        changed = bytearray(data)
        for _ in range(3):
            changed[chance.randrange(8, len(data))] = chance.choice([0, 1, 0x7F, 0x80, 0xFF])
        weir.write(name, bytes(changed))
        with weir.start("run", "-f", name, "-t", "jsonl", "-l", 10000) as process:
            message = process.communicate(timeout=60)[1]
        assert process.returncode in (0, 2) and b"runtime error" not in message, message
        refused += process.returncode == 2
    assert refused


def check_memory_is_flat(weir, encode):
    """`encode` stores a table in one batch, block or stripe. A table of 100 MB must take little more
    than a tiny one. A child starts out with the peak of whoever forked it, so a small process does."""
    if b"libasan" in Path(weir.program).read_bytes():
        pytest.skip("the sanitizer keeps freed memory")
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peaks = []
    for count in (1, 200_000):
        weir.write("large", encode(pa.table({"value": pa.repeat("x" * 500, count)})))
        copy = [
            "run",
            "-f",
            "large",
            "-e",
            "out.arrow",
            "--out",
            "compression=lz4",
            "--threads",
            "2",
        ]
        command = [sys.executable, "-S", "-c", script, weir.program, *copy]
        peaks.append(int(subprocess.check_output(command, cwd=weir.folder, env=weir.env)) / 1024)
        assert pa.ipc.open_file(weir.folder / "out.arrow").read_all().num_rows == count
    assert peaks[1] - peaks[0] < 50
