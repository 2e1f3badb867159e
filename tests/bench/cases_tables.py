"""Text tables of unusual shapes, fixed-width text, and Excel workbooks."""

from collections.abc import Callable
from pathlib import Path

import openpyxl
import pyarrow as pa
import xlwt
from duckdb import connect
from python_calamine import CalamineWorkbook

from bench.cases_conversions import conversion
from bench.data import Data
from bench.harness import Race, case, duckdb, polars, python, weir

SMALL_FILES = 3000
WIDTHS = {"id": 10, "customer_id": 12, "sku": 12, "price": 10, "city": 12}


@case("CSV of 400 columns to Parquet", target=2)
def wide(data: Data) -> Race:
    kinds = ["(hash(i, {0}) % 100000)::BIGINT", "hash(i, {0}) % 10000 / 100", "'k' || i % {0}"]
    columns = ", ".join(f"{kinds[n % 3].format(n + 1)} AS c{n}" for n in range(400))
    query = f"SELECT {columns} FROM range($rows) AS numbers(i)"
    return conversion(data, data.generated("wide", query, data.rows(60_000), "csv"), "parquet")


@case("CSV of one row to Parquet", target=2)
def one_row(data: Data) -> Race:
    source = data.generated("one", "SELECT 1 AS id, 'a' AS name", 1, "csv")
    ours, ducks = data.out("weir.parquet"), data.out("duckdb.parquet")
    return Race(
        weir(ours, "run", "-f", source, "-e", ours),
        [duckdb(ducks, f"COPY (FROM '{source}') TO '{ducks}'")],
    )


@case("3,000 small CSV files to Parquet", target=2)
def small_files(data: Data) -> Race:
    source = data.orders(300_000, "parquet")

    def split(folder: Path) -> None:
        folder.mkdir()
        database = connect()
        orders = database.sql(f"FROM '{source}'").to_arrow_table()
        size = -(-len(orders) // SMALL_FILES)
        for first in range(0, len(orders), size):
            database.from_arrow(orders.slice(first, size)).to_csv(str(folder / f"{first:07}.csv"))

    return conversion(data, data.cached(f"small_{source.stem}", split) / "*.csv", "parquet")


@case("Fixed-width text to Parquet", target=1)
def fixed_width(data: Data) -> Race:
    orders = data.orders(1_500_000, "parquet")
    line = " || ".join(f"rpad({name}::TEXT, {width}, ' ')" for name, width in WIDTHS.items())
    header = "".join(name.ljust(width) for name, width in WIDTHS.items())
    copy = f"""COPY (SELECT {line} AS "{header}" FROM '{orders}') TO '{{}}' (FORMAT csv)"""
    source = data.cached(f"{orders.stem}.fwf", lambda path: connect().execute(copy.format(path)))
    types = {"id": "Int64", "customer_id": "Int64", "price": "Float64"}
    fields = ", ".join(
        f"{name}=pl.first().str.slice({header.index(name.ljust(width))}, {width})"
        f".str.strip_chars().cast(pl.{types.get(name, 'String')})"
        for name, width in WIDTHS.items()
    )
    ours, bears = data.out("weir.parquet"), data.out("polars.parquet")
    write = f"sink_parquet('{bears}', compression='snappy')"
    return Race(
        weir(ours, "run", "-f", source, "-e", ours),
        [polars(bears, f"pl.scan_csv('{source}').select({fields}).{write}")],
    )


def rows_of(parquet: Path) -> list[tuple[object, ...]]:
    table = connect().sql(f"FROM '{parquet}'")
    return [tuple(table.columns), *table.fetchall()]


def save_xlsx(parquet: Path, path: Path) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in rows_of(parquet):
        sheet.append(row)
    book.save(path)


def save_xls(parquet: Path, path: Path) -> None:
    book = xlwt.Workbook()
    sheet = book.add_sheet("orders")
    plain, moment = xlwt.easyxf(), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm:ss")
    rows = rows_of(parquet)
    for number, row in enumerate(rows[:65_536]):
        for column, value in enumerate(row):
            sheet.write(number, column, value, moment if rows[0][column] == "ordered_at" else plain)
    book.save(path)


def as_table(workbook: Path) -> Callable[[], object]:
    """calamine gives "" for an empty cell, and a date for a timestamp at midnight."""

    def read() -> object:
        names, *rows = CalamineWorkbook.from_path(workbook).get_sheet_by_index(0).to_python()
        columns = {
            name: [None if row[i] == "" else row[i] for row in rows] for i, name in enumerate(names)
        }
        columns["ordered_at"] = pa.array(map(str, columns["ordered_at"])).cast(pa.timestamp("us"))
        return pa.table(columns)

    return read


def read_workbook(data: Data, rows: int, suffix: str, save: Callable[[Path, Path], None]) -> Race:
    """calamine is timed for reading alone, while weir writes its rows out too."""
    orders = data.orders(rows, "parquet")
    source = data.cached(f"{orders.stem}.{suffix}", lambda path: save(orders, path))
    ours = data.out("weir.parquet")
    imports = "from python_calamine import CalamineWorkbook"
    code = f"CalamineWorkbook.from_path('{source}').get_sheet_by_index(0).to_python()"
    return Race(
        weir(ours, "run", "-f", source, "-e", ours),
        [python("calamine", as_table(source), imports, code)],
    )


@case("xlsx to Parquet", target=1)
def read_xlsx(data: Data) -> Race:
    return read_workbook(data, 200_000, "xlsx", save_xlsx)


@case("xls to Parquet", target=1)
def read_xls(data: Data) -> Race:
    return read_workbook(data, 65_000, "xls", save_xls)


@case("Parquet to xlsx", target=1)
def write_xlsx(data: Data) -> Race:
    source = data.orders(50_000, "parquet")
    ours, theirs = data.out("weir.xlsx"), data.out("openpyxl.xlsx")
    imports = f"sys.path.insert(0, '{Path(__file__).parents[1]}'); from bench import cases_tables"
    code = f"cases_tables.save_xlsx('{source}', '{theirs}')"
    return Race(
        weir(as_table(ours), "run", "-f", source, "-e", ours),
        [python("openpyxl", as_table(theirs), imports, code)],
    )
