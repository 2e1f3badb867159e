"""JSON in other shapes than flat lines, YAML and XML."""

import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pyarrow as pa
import yaml  # type: ignore[import-untyped]

from bench.data import ORDERS, Data
from bench.harness import Entrant, Race, case, duckdb, polars, python, weir

NESTED = f"""
SELECT id, {{'id': customer_id, 'address': {{'city': city, 'note': note}}}} AS customer,
       [{{'sku': sku, 'quantity': quantity, 'price': price}} FOR _ IN range(1 + id % 3)] AS items,
       [status, city] AS tags
FROM ({ORDERS})
"""

# Each row has about 8 of 40 keys.
SPARSE_KEYS = ", ".join(f"'key_{k}', if(hash(i, {k}) % 5 = 0, i + {k}, NULL)" for k in range(40))
SPARSE = f"""
SELECT json_merge_patch('{{}}', json_object('id', i, {SPARSE_KEYS})) FROM range($rows) AS numbers(i)
"""

# The peers for YAML and XML infer nothing, so these have only columns that they can type.
PLAIN = f"SELECT id, sku, quantity, price, status, city FROM ({ORDERS})"

READ_YAML = "rows = yaml.load(open('{source}', 'rb'), yaml.CSafeLoader)"
READ_XML = """
kinds = dict(id=int, quantity=int, price=float)
rows = [{{cell.tag: kinds.get(cell.tag, str)(cell.text) for cell in row}}
        for row in ElementTree.parse('{source}').getroot()]
"""
WRITE_YAML = "yaml.dump(rows, open('{out}', 'w'), yaml.CSafeDumper, sort_keys=False)"
WRITE_XML = """
root = ElementTree.Element('rows')
for row in rows:
    element = ElementTree.SubElement(root, 'row')
    for name, value in row.items():
        ElementTree.SubElement(element, name).text = str(value)
ElementTree.ElementTree(root).write('{out}', encoding='utf-8')
"""
IMPORTS = "import pyarrow as pa, pyarrow.parquet as pq, yaml; from xml.etree import ElementTree"


def copy(source: Path, out: Path) -> Entrant:
    return weir(out, "run", "-f", source, "-e", out)


def duckdb_copy(data: Data, source: Path, suffix: str = "parquet") -> Entrant:
    out = data.out(f"duckdb.{suffix}")
    options = "(ARRAY true)" if suffix == "json" else ""
    return duckdb(out, f"COPY (FROM '{source}') TO '{out}' {options}")


@case("JSON array to Parquet", target=2)
def read_array(data: Data) -> Race:
    def write(path: Path) -> None:
        sql = f"COPY (FROM '{data.orders(1_000_000, 'parquet')}') TO '{path}' (ARRAY true)"
        subprocess.run(duckdb(path, sql).command, check=True)

    source = data.cached(f"orders_{data.rows(1_000_000)}.json", write)
    return Race(copy(source, data.out("weir.parquet")), [duckdb_copy(data, source)])


@case("Parquet to JSON array", target=2)
def write_array(data: Data) -> Race:
    source = data.orders(1_000_000, "parquet")
    return Race(copy(source, data.out("weir.json")), [duckdb_copy(data, source, "json")])


@case("nested JSON Lines to Parquet", target=2)
def read_nested(data: Data) -> Race:
    source = data.generated("nested", NESTED, data.rows(1_000_000), "jsonl")
    bears = data.out("polars.parquet")
    code = f"pl.scan_ndjson('{source}').sink_parquet('{bears}', compression='snappy')"
    return Race(
        copy(source, data.out("weir.parquet")), [duckdb_copy(data, source), polars(bears, code)]
    )


@case("sparse JSON Lines to Parquet", target=2)
def read_sparse(data: Data) -> Race:
    rows = data.rows(1_000_000)

    def write(path: Path) -> None:
        query = SPARSE.replace("$rows", str(rows))
        lines = duckdb(path, f"COPY ({query}) TO '{path}' (FORMAT csv, HEADER false, QUOTE '')")
        subprocess.run(lines.command, check=True)

    source = data.cached(f"sparse_{rows}.jsonl", write)
    return Race(copy(source, data.out("weir.parquet")), [duckdb_copy(data, source)])


def plain_orders(data: Data) -> Path:
    return data.generated("plain", PLAIN, data.rows(100_000), "parquet")


def reading(data: Data, suffix: str, peer: str, code: str) -> Race:
    def write(path: Path) -> None:
        subprocess.run(copy(plain_orders(data), path).command, check=True)

    source = data.cached(f"{plain_orders(data).stem}.{suffix}", write)
    theirs = data.out("python.parquet")
    code = f"{code.format(source=source)}\npq.write_table(pa.Table.from_pylist(rows), '{theirs}')"
    return Race(copy(source, data.out("weir.parquet")), [python(peer, theirs, IMPORTS, code)])


def read_back(path: Path) -> object:
    if path.suffix == ".yaml":
        return pa.Table.from_pylist(yaml.load(path.read_bytes(), yaml.CSafeLoader))
    rows = ElementTree.parse(path).getroot()
    return pa.Table.from_pylist([{cell.tag: cell.text for cell in row} for row in rows])


def writing(data: Data, suffix: str, peer: str, code: str) -> Race:
    source, ours, theirs = plain_orders(data), data.out(f"weir.{suffix}"), data.out(f"py.{suffix}")
    code = f"rows = pq.read_table('{source}').to_pylist()\n{code.format(out=theirs)}"
    return Race(
        weir(lambda: read_back(ours), "run", "-f", source, "-e", ours),
        [python(peer, lambda: read_back(theirs), IMPORTS, code)],
    )


@case("YAML to Parquet", target=2)
def read_yaml(data: Data) -> Race:
    return reading(data, "yaml", "PyYAML", READ_YAML)


@case("XML to Parquet", target=2)
def read_xml(data: Data) -> Race:
    return reading(data, "xml", "ElementTree", READ_XML)


@case("Parquet to YAML", target=2)
def write_yaml(data: Data) -> Race:
    return writing(data, "yaml", "PyYAML", WRITE_YAML)


@case("Parquet to XML", target=2)
def write_xml(data: Data) -> Race:
    return writing(data, "xml", "ElementTree", WRITE_XML)
