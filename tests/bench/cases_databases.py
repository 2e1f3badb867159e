"""Loads and dumps, against each database's own client. Every entrant has a table of its own."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
from services import mariadb, postgresql
from services.database import Database
from services.sqlite import SqliteDatabase

from bench.data import Data
from bench.harness import Entrant, Race, case, weir

ROWS = 1_000_000

COLUMNS = """id bigint, customer_id bigint, sku text, ordered_at {timestamp}, quantity bigint,
    price double precision, discount double precision, paid boolean, status text, city text,
    note text"""

# The sqlite3 shell stores true as text, an empty field as '' and a timestamp as it is spelt.
SQLITE_VALUES = """id, customer_id, sku, datetime(ordered_at), quantity, price, nullif(discount, ''),
    paid IN (1, 'true'), status, city, nullif(note, '')"""

LOAD_DATA = """LOAD DATA LOCAL INFILE '{source}' INTO TABLE theirs CHARACTER SET utf8mb4
    FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' ESCAPED BY '' IGNORE 1 LINES
    (id, customer_id, sku, ordered_at, quantity, price, @discount, @paid, status, city, @note)
    SET discount = nullif(@discount, ''), paid = @paid = 'true', note = nullif(@note, '')"""


def emptier(database: Database, table: str) -> Callable[[], object]:
    columns = COLUMNS.format(timestamp="datetime" if database.kind == "mariadb" else "timestamp")
    ending = {"postgresql": "; CHECKPOINT", "mariadb": "CHARSET utf8mb4"}.get(database.kind, "")
    return lambda: database.sql(
        f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} ({columns}) {ending}"
    )


def contents(database: Database, table: str) -> Callable[[], object]:
    def read() -> object:
        values = SQLITE_VALUES if database.kind == "sqlite" else "*"
        columns = zip(*database.sql(f"SELECT {values} FROM {table} ORDER BY id"))
        return pa.table(
            {f"c{i}": pa.array(column, pa.string()) for i, column in enumerate(columns)}
        )

    return read


def load(source: Path, ours: Database, theirs: Database, name: str, *arguments: str) -> Race:
    flags = ("import", ours.url, "--table", "ours", "--file", source)
    peer = Entrant(
        name, [*theirs.command(), *arguments], contents(theirs, "theirs"), emptier(theirs, "theirs")
    )
    return Race(weir(contents(ours, "ours"), *flags, reset=emptier(ours, "ours")), [peer])


@case("CSV into SQLite", target=2)
def csv_into_sqlite(data: Data) -> Race:
    source = data.orders(ROWS)
    ours, theirs = (
        SqliteDatabase("sqlite", str(data.out(name))) for name in ("ours.db", "theirs.db")
    )
    return load(source, ours, theirs, "sqlite3 .import", f".import --csv --skip 1 {source} theirs")


@case("CSV into PostgreSQL", target=1.3)
def csv_into_postgresql(data: Data) -> Race:
    source, database = data.orders(ROWS), data.servers.enter_context(postgresql.running())
    return load(
        source, database, database, "psql \\copy", "-c", f"\\copy theirs FROM '{source}' CSV HEADER"
    )


@case("CSV into MariaDB", target=1)
def csv_into_mariadb(data: Data) -> Race:
    source, database = data.orders(ROWS), data.servers.enter_context(mariadb.running())
    return load(
        source, database, database, "LOAD DATA LOCAL", "-e", LOAD_DATA.format(source=source)
    )


@case("PostgreSQL to Parquet", target=2)
def postgresql_to_parquet(data: Data) -> Race:
    database = data.servers.enter_context(postgresql.running())
    emptier(database, "orders")()
    database.sql(f"\\copy orders FROM '{data.orders(ROWS)}' CSV HEADER\nVACUUM ANALYZE orders")
    ours, theirs = data.out("weir.parquet"), data.out("duckdb.parquet")
    psql = [*database.command(), "-c", "COPY orders TO STDOUT CSV HEADER"]
    duckdb = [
        str(Path(sys.executable).with_name("duckdb")),
        "-init",
        "/dev/null",
        "-c",
        f"COPY (FROM read_csv('/dev/stdin')) TO '{theirs}'",
    ]
    pipe = f"{shlex.join(psql)} | {shlex.join(duckdb)}"
    return Race(
        weir(ours, "db", "dump", "--db", database.url, "--table", "orders", "--output", ours),
        [Entrant("psql | DuckDB", ["sh", "-c", pipe], theirs)],
    )
