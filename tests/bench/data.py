"""Generated tables. Each value is a hash of its row and column, so every run sees the same data."""

import os
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import duckdb

CUSTOMERS = 40_000

# 11 columns, about 110 bytes a row as CSV.
ORDERS = f"""
SELECT i + 1 AS id,
       (hash(i, 1) % {CUSTOMERS})::BIGINT + 1 AS customer_id,
       'SKU-' || (10000 + hash(i, 2) % 90000) AS sku,
       TIMESTAMP '2022-01-01' + to_seconds((hash(i, 3) % 94608000)::BIGINT) AS ordered_at,
       (hash(i, 4) % 50)::BIGINT + 1 AS quantity,
       (hash(i, 5) % 100000) / 100 AS price,
       if(hash(i, 6) % 10 = 0, NULL, (hash(i, 7) % 1000000) / 1000000) AS discount,
       hash(i, 8) % 3 > 0 AS paid,
       ['new', 'packed', 'shipped', 'returned'][1 + (hash(i, 9) % 4)::INT] AS status,
       ['Berlin', 'São Paulo', 'Zürich', '東京', 'Kraków', 'New York', 'Москва', 'Lagos']
           [1 + (hash(i, 10) % 8)::INT] AS city,
       CASE hash(i, 11) % 50
           WHEN 0 THEN 'ring twice,' || chr(10) || 'then ask for ' || hex(hash(i, 12) % 65536)
           WHEN 1 THEN 'marked "fragile", lot ' || hash(i, 12) % 100000
           WHEN 2 THEN NULL WHEN 3 THEN NULL WHEN 4 THEN NULL
           ELSE ['leave at the door', 'gift wrap please', 'call on arrival', 'à livrer le matin']
               [1 + (hash(i, 13) % 4)::INT] || ' ref ' || lower(hex(hash(i, 12) % 4294967296))
       END AS note
FROM range($rows) AS numbers(i)
"""

CUSTOMER_ROWS = """
SELECT i + 1 AS id, 'Customer ' || i AS name, 'region-' || hash(i, 1) % 25 AS region
FROM range($rows) AS numbers(i)
"""


def default_folder() -> Path:
    ram_disk = Path("/dev/shm")
    base = ram_disk if ram_disk.is_dir() else Path(tempfile.gettempdir())
    return Path(os.environ.get("WEIR_BENCH_DIR", base / f"weir-bench-{os.getuid()}"))


@dataclass(frozen=True)
class Data:
    """Inputs, made on first use and kept, and a folder for one case's outputs."""

    cache: Path
    scratch: Path
    scale: float
    servers: ExitStack  # closed when the case ends

    def rows(self, count: int) -> int:
        return max(1, round(count * self.scale))

    def out(self, name: str) -> Path:
        return self.scratch / name

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """The file or folder that `make` writes. The name must tell it from every other."""
        path = self.cache / name
        if not path.exists():
            with tempfile.TemporaryDirectory(dir=self.cache) as folder:
                make(Path(folder, name))
                Path(folder, name).rename(path)
        return path

    def generated(self, stem: str, query: str, rows: int, suffix: str) -> Path:
        """The result of a DuckDB query over $rows rows, as csv, jsonl or parquet, perhaps .gz or .zst."""
        query = query.replace("$rows", str(rows))
        name = f"{stem}_{rows}_{zlib.crc32(query.encode()):08x}.{suffix}"
        return self.cached(
            name, lambda path: duckdb.connect().execute(f"COPY ({query}) TO '{path}'")
        )

    def orders(self, rows: int, suffix: str = "csv") -> Path:
        """`rows` is the count at a scale of 1."""
        return self.generated("orders", ORDERS, self.rows(rows), suffix)

    def customers(self) -> Path:
        return self.generated("customers", CUSTOMER_ROWS, CUSTOMERS, "csv")
