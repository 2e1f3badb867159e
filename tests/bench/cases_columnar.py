"""Reading and writing Arrow IPC and Avro, and reading ORC."""

from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet

from bench.data import Data
from bench.harness import Race, case, polars, python, weir

ROWS = 1_500_000
POLARS_READS = {
    ".arrow": "pl.scan_ipc('{}')",
    ".avro": "pl.read_avro('{}').lazy()",
    ".orc": "pl.from_arrow(pyarrow.orc.read_table('{}')).lazy()",
}
PYARROW_READS = {
    ".arrow": "pyarrow.ipc.open_file(pyarrow.memory_map('{}')).read_all()",
    ".orc": "pyarrow.orc.read_table('{}')",
}
IMPORTS = "import polars as pl, pyarrow.csv, pyarrow.ipc, pyarrow.orc, pyarrow.parquet"


def orders(data: Data, name: str, compression: str | None = None) -> Path:
    """Each file is one batch, block or stripe if its name starts with "whole"."""
    source = data.orders(ROWS, "parquet")
    whole = name.startswith("whole")

    def make(path: Path) -> None:
        table = pyarrow.parquet.read_table(source).combine_chunks()
        if path.suffix == ".avro":
            pl.DataFrame(table).write_avro(path)
        elif path.suffix == ".orc":
            size = 2**30 if whole else 2**25
            pyarrow.orc.write_table(table, path, compression=compression, stripe_size=size)
        else:
            options = pa.ipc.IpcWriteOptions(compression=compression)
            with pa.ipc.new_file(path, table.schema, options=options) as writer:
                writer.write_table(table, max_chunksize=None if whole else 2**16)

    return data.cached(f"{source.stem}_{name}", make)


def reading(data: Data, source: Path, suffix: str) -> Race:
    ours, bears, arrows = (data.out(f"{name}.{suffix}") for name in ("weir", "polars", "pyarrow"))
    write = "sink_csv('{}')" if suffix == "csv" else "sink_parquet('{}', compression='snappy')"
    code = f"{POLARS_READS[source.suffix].format(source)}.{write.format(bears)}"
    peers = [python("Polars", bears, IMPORTS, code)]
    if source.suffix in PYARROW_READS:
        write = "pyarrow.csv.write_csv" if suffix == "csv" else "pyarrow.parquet.write_table"
        code = f"{write}({PYARROW_READS[source.suffix].format(source)}, '{arrows}')"
        peers.append(python("pyarrow", arrows, IMPORTS, code))
    return Race(weir(ours, "run", "-f", source, "-e", ours), peers)


@case("Arrow to CSV", target=1)
def arrow_to_csv(data: Data) -> Race:
    return reading(data, orders(data, "whole.arrow"), "csv")


@case("LZ4 Arrow to Parquet", target=1)
def arrow_to_parquet(data: Data) -> Race:
    return reading(data, orders(data, "lz4.arrow", "lz4"), "parquet")


@case("Avro to CSV", target=1)
def avro_to_csv(data: Data) -> Race:
    return reading(data, orders(data, "whole.avro"), "csv")


@case("ORC to CSV", target=1)
def orc_to_csv(data: Data) -> Race:
    return reading(data, orders(data, "zstd.orc", "zstd"), "csv")


@case("ORC of one stripe to Parquet", target=1)
def orc_to_parquet(data: Data) -> Race:
    return reading(data, orders(data, "whole.orc", "snappy"), "parquet")


@case("CSV to Arrow", target=1)
def csv_to_arrow(data: Data) -> Race:
    source, ours, bears = data.orders(ROWS), data.out("weir.arrow"), data.out("polars.arrow")
    code = f"pl.scan_csv('{source}', try_parse_dates=True).sink_ipc('{bears}')"
    return Race(
        weir(lambda: pl.read_ipc(ours).to_arrow(), "run", "-f", source, "-e", ours),
        [polars(lambda: pl.read_ipc(bears).to_arrow(), code)],
    )


@case("CSV to Avro", target=1)
def csv_to_avro(data: Data) -> Race:
    source, ours, bears = data.orders(ROWS), data.out("weir.avro"), data.out("polars.avro")
    code = f"pl.read_csv('{source}', try_parse_dates=True).rechunk().write_avro('{bears}')"
    return Race(
        weir(lambda: pl.read_avro(ours).to_arrow(), "run", "-f", source, "-e", ours),
        [polars(lambda: pl.read_avro(bears).to_arrow(), code)],
    )
