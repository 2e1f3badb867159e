"""Parquet files assembled from the specification, for what no current library writes.

A Thrift struct is a dict from field id to value. An int is an i32, unless it is a Long.
"""

import struct
from typing import Any

Struct = dict[int, Any]

BOOLEAN, INT32, INT64, INT96, FLOAT, DOUBLE, BYTES, FIXED = range(8)
REQUIRED, OPTIONAL, REPEATED = range(3)


class Long(int):
    pass


def varint(number: int) -> bytes:
    return bytes([number & 127 | 128]) + varint(number >> 7) if number > 127 else bytes([number])


def thrift(value: Any) -> tuple[int, bytes]:
    """The type and the bytes of a value, in the compact protocol."""
    if isinstance(value, int):
        return 6 if isinstance(value, Long) else 5, varint(value << 1 ^ value >> 63)
    if isinstance(value, str | bytes):
        data = value.encode() if isinstance(value, str) else value
        return 8, varint(len(data)) + data
    if isinstance(value, list):
        items = [thrift(item) for item in value]
        header = bytes([0xF0 | (items[0][0] if items else 12)]) + varint(len(items))
        return 9, header + b"".join(data for _, data in items)
    fields = [(key, *thrift(member)) for key, member in value.items() if member is not None]
    return 12, b"".join(
        bytes([kind]) + varint(key << 1) + data for key, kind, data in fields
    ) + b"\0"


def leaf(
    name: str, physical: int, repetition: int = REQUIRED, more: Struct | None = None
) -> Struct:
    return {1: physical, 3: repetition, 4: name} | (more or {})


def group(name: str, repetition: int, children: int, converted: int | None = None) -> Struct:
    return {3: repetition, 4: name, 5: children, 6: converted}


def levels(*numbers: int) -> bytes:
    """Each level as a run of its own."""
    return struct.pack("<I", 2 * len(numbers)) + b"".join(bytes([2, level]) for level in numbers)


def ints(*numbers: int) -> bytes:
    return struct.pack(f"<{len(numbers)}i", *numbers)


def byte_arrays(*values: bytes) -> bytes:
    return b"".join(struct.pack("<I", len(value)) + value for value in values)


def page(
    body: bytes, count: int, encoding: int = 0, level_encoding: int = 3, size: int | None = None
) -> bytes:
    details = {1: count, 2: encoding, 3: level_encoding, 4: level_encoding}
    return (
        thrift({1: 0, 2: len(body) if size is None else size, 3: len(body), 5: details})[1] + body
    )


def parquet(
    schema: list[Struct],
    rows: int,
    chunks: list[tuple[bytes, int]],
    metadata: Struct | None = None,
    footer: Struct | None = None,
) -> bytes:
    """One top-level column in one row group. A chunk is its pages and their count of entries."""
    data = b"PAR1"
    columns = []
    leaves = [element for element in schema if 1 in element]
    for element, (pages, count) in zip(leaves, chunks, strict=True):
        size = Long(len(pages))
        details = {1: element[1], 2: [0], 3: [element[4]], 4: 0, 5: Long(count), 6: size, 7: size}
        columns.append({2: Long(0), 3: details | {9: Long(len(data))} | (metadata or {})})
        data += pages
    row_group = {1: columns, 2: Long(len(data)), 3: Long(rows)}
    whole = {1: 1, 2: [group("schema", REQUIRED, 1), *schema], 3: Long(rows), 4: [row_group]}
    end = thrift(whole | (footer or {}))[1]
    return data + end + struct.pack("<I", len(end)) + b"PAR1"
