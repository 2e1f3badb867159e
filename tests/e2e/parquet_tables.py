"""Seeded tables for the Parquet tests."""

import random
import uuid
from collections.abc import Callable
from decimal import Decimal
from typing import Any

import pyarrow as pa

WORDS = ["", "a", "Zürich", "東京", 'say "hi"', "two\nlines", "nul\0byte", "x" * 17, "y" * 70]


def every_type(rows: int, nulls: float = 0.2) -> pa.Table:
    """Every flat type, with its extremes, and with few and with many distinct values."""
    chance = random.Random(rows)

    def column(kind: pa.DataType, make: Callable[[], Any]) -> pa.Array:
        return pa.array([None if chance.random() < nulls else make() for _ in range(rows)], kind)

    def between(low: int, high: int) -> Callable[[], int]:
        return lambda: chance.choice([low, high] + [chance.randint(low, high)] * 8)

    def decimals(digits: int) -> pa.Array:
        number = between(1 - 10**digits, 10**digits - 1)
        return column(pa.decimal128(digits, 2), lambda: Decimal(f"{number()}e-2"))

    columns = {"bool": column(pa.bool_(), lambda: chance.random() < 0.5)}
    for bits in (8, 16, 32, 64):
        half = 2 ** (bits - 1)
        columns[f"int{bits}"] = column(pa.type_for_alias(f"int{bits}"), between(-half, half - 1))
        columns[f"uint{bits}"] = column(pa.type_for_alias(f"uint{bits}"), between(0, 2 * half - 1))
    for unit, per_second in {"ms": 10**3, "us": 10**6, "ns": 10**9}.items():
        moment = between(-(10**9) * per_second, 4 * 10**9 * per_second)
        time = pa.time32(unit) if unit == "ms" else pa.time64(unit)
        columns[f"time_{unit}"] = column(time, between(0, 86400 * per_second - 1))
        columns[f"local_{unit}"] = column(pa.timestamp(unit), moment)
        columns[f"zoned_{unit}"] = column(pa.timestamp(unit, "UTC"), moment)
    return pa.table(
        columns
        | {f"decimal{digits}": decimals(digits) for digits in (9, 18, 19, 38)}
        | {
            "serial": pa.array(range(rows)),
            "few": column(pa.int64(), lambda: chance.choice([-(10**15), 0, 7])),
            "runs": pa.array([row // 100 % 5 * 1000 for row in range(rows)], pa.int32()),
            "float32": column(pa.float32(), lambda: chance.gauss(0, 1e6)),
            "float64": column(pa.float64(), lambda: chance.gauss(0, 1e6)),
            "price": column(pa.float64(), lambda: chance.randrange(10**6) / 100),
            "date": column(pa.date32(), between(-719162, 2932896)),
            "word": column(pa.string(), lambda: chance.choice(WORDS)),
            "text": column(pa.string(), lambda: f"{chance.choice(WORDS)}{chance.random()}"),
            "binary": column(pa.binary(), lambda: chance.randbytes(chance.randrange(20))),
            "uuid": column(pa.uuid(), lambda: uuid.UUID(int=chance.getrandbits(128)).bytes),
            "nothing": pa.nulls(rows, pa.string()),
        }
    )


def nested(rows: int) -> pa.Table:
    """Lists, structs and maps inside one another, NULL and empty at every level."""
    chance = random.Random(rows)

    def make(kind: pa.DataType) -> Any:
        count = chance.randrange(4)
        if chance.random() < 0.15:
            return None
        if pa.types.is_map(kind):
            key = str if kind.key_type == pa.string() else int
            return [(key(number), make(kind.item_type)) for number in range(count)]
        if pa.types.is_list(kind):
            return [make(kind.value_type) for _ in range(count)]
        if pa.types.is_struct(kind):
            return {member.name: make(member.type) for member in kind}
        if pa.types.is_decimal(kind):
            return Decimal(chance.randrange(10**20)).scaleb(-3)
        if kind == pa.string():
            return chance.choice(WORDS)
        return count > 1 if kind == pa.bool_() else chance.randrange(10**6)

    point = pa.struct({"at": pa.timestamp("us"), 'a "b"': pa.decimal128(22, 3), "on": pa.bool_()})
    kinds = {
        "numbers": pa.list_(pa.int32()),
        "grid": pa.list_(pa.list_(pa.string())),
        "record": pa.struct({"point": point, "tags": pa.list_(pa.string()), "x": pa.float64()}),
        "points": pa.list_(point),
        "by_name": pa.map_(pa.string(), pa.list_(pa.date32())),
        "by_number": pa.map_(pa.int64(), pa.map_(pa.string(), point)),
    }
    return pa.table(
        {name: pa.array([make(kind) for _ in range(rows)], kind) for name, kind in kinds.items()}
    )
