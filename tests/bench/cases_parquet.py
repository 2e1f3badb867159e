"""Parquet's reader and writer alone, against Arrow files, which cost next to nothing either way."""

from collections.abc import Callable
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from bench.cases_conversions import ROWS, conversion
from bench.data import Data
from bench.harness import Race, case, polars, weir


def orders_as(data: Data, name: str, write: Callable[[pa.Table, Path], object]) -> Path:
    source = data.orders(ROWS, "parquet")
    return data.cached(f"{source.stem}_{name}", lambda path: write(pq.read_table(source), path))


def write_arrow(table: pa.Table, path: Path) -> None:
    with pa.ipc.new_file(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=65536)


@case("Parquet reader (to Arrow)", target=1)
def reader(data: Data) -> Race:
    source, ours, bears = data.orders(ROWS, "parquet"), data.out("w.arrow"), data.out("p.arrow")
    return Race(
        weir(lambda: pl.read_ipc(ours).to_arrow(), "run", "-f", source, "-e", ours),
        [
            polars(
                lambda: pl.read_ipc(bears).to_arrow(),
                f"pl.scan_parquet('{source}').sink_ipc('{bears}', compression='uncompressed')",
            )
        ],
    )


@case("Parquet writer (from Arrow)", target=1)
def writer(data: Data) -> Race:
    source = orders_as(data, "plain.arrow", write_arrow)
    ours, bears = data.out("weir.parquet"), data.out("polars.parquet")
    return Race(
        weir(ours, "run", "-f", source, "-e", ours),
        [polars(bears, f"pl.scan_ipc('{source}').sink_parquet('{bears}', compression='snappy')")],
    )


@case("pyarrow's Parquet to CSV", target=2)
def from_pyarrow(data: Data) -> Race:
    return conversion(data, orders_as(data, "pyarrow.parquet", pq.write_table), "csv")


@case("Polars' Parquet (zstd) to CSV", target=2)
def from_polars(data: Data) -> Race:
    source = orders_as(
        data, "polars.parquet", lambda table, path: pl.DataFrame(table).write_parquet(path)
    )
    return conversion(data, source, "csv")
