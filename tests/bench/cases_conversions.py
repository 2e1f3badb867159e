"""Copies between CSV, JSON Lines and Parquet, plain and compressed."""

from pathlib import Path

from bench.data import Data
from bench.harness import Race, case, duckdb, polars, weir

ROWS = 1_500_000

POLARS_READS = {
    ".csv": "pl.scan_csv('{}', try_parse_dates=True)",
    ".jsonl": "pl.scan_ndjson('{}').with_columns(pl.col('ordered_at').str.to_datetime())",
    ".parquet": "pl.scan_parquet('{}')",
}
POLARS_WRITES = {
    "csv": "sink_csv('{}')",
    "csv.gz": "sink_csv('{}', compression='gzip')",
    "csv.zst": "sink_csv('{}', compression='zstd')",
    "jsonl": "sink_ndjson('{}')",
    "parquet": "sink_parquet('{}', compression='snappy')",
}


def conversion(data: Data, source: Path, suffix: str) -> Race:
    ours, ducks, bears = (data.out(f"{name}.{suffix}") for name in ("weir", "duckdb", "polars"))
    read, write = POLARS_READS[source.suffixes[0]], POLARS_WRITES[suffix]
    return Race(
        weir(ours, "run", "-f", source, "-e", ours),
        [
            duckdb(ducks, f"COPY (FROM '{source}') TO '{ducks}'"),
            polars(bears, f"{read.format(source)}.{write.format(bears)}"),
        ],
    )


@case("CSV to Parquet", target=2)
def csv_to_parquet(data: Data) -> Race:
    return conversion(data, data.orders(ROWS), "parquet")


@case("CSV to JSON Lines", target=2)
def csv_to_json_lines(data: Data) -> Race:
    return conversion(data, data.orders(ROWS), "jsonl")


@case("JSON Lines to Parquet", target=2)
def json_lines_to_parquet(data: Data) -> Race:
    return conversion(data, data.orders(ROWS, "jsonl"), "parquet")


@case("Parquet to CSV", target=2)
def parquet_to_csv(data: Data) -> Race:
    return conversion(data, data.orders(ROWS, "parquet"), "csv")


@case("gzip CSV to Parquet", target=2)
def read_gzip(data: Data) -> Race:
    return conversion(data, data.orders(ROWS, "csv.gz"), "parquet")


@case("zstd CSV to Parquet", target=2)
def read_zstd(data: Data) -> Race:
    return conversion(data, data.orders(ROWS, "csv.zst"), "parquet")


@case("Parquet to gzip CSV", target=2)
def write_gzip(data: Data) -> Race:
    return conversion(data, data.orders(ROWS, "parquet"), "csv.gz")


@case("Parquet to zstd CSV", target=1)
def write_zstd(data: Data) -> Race:
    return conversion(data, data.orders(ROWS, "parquet"), "csv.zst")
