"""Checks, through DuckDB, that every entrant of a race gave the same rows."""

from pathlib import Path

import duckdb

from bench.harness import Entrant, Race

FLOATS = ("DOUBLE", "FLOAT", "DECIMAL")


def load(database: duckdb.DuckDBPyConnection, entrant: Entrant) -> duckdb.DuckDBPyRelation:
    result = entrant.result if isinstance(entrant.result, Path) else entrant.result()
    if not isinstance(result, Path):
        return database.from_arrow(result)
    if ".csv" in result.suffixes:
        return database.read_csv(str(result), header=True, sep=",", quotechar='"', escapechar='"')
    return database.sql(f"FROM '{result}'")


def comparable(name: str, kind: str, float_digits: int | None) -> str:
    column = '"' + name.replace('"', '""') + '"'
    if not kind.startswith(FLOATS) or kind.endswith("]"):
        return f"{column}::{kind}"
    return f"printf('%.{float_digits}g', {column}::DOUBLE)" if float_digits else f"{column}::DOUBLE"


def check_agreement(race: Race) -> None:
    """Values are compared in the types that the first peer's output has."""
    with duckdb.connect() as database:
        model = load(database, race.peers[0])
        kinds = zip(model.columns, map(str, model.types))
        values = ", ".join(comparable(name, kind, race.float_digits) for name, kind in kinds)
        position = "row_number() OVER ()" if race.ordered else "0"
        query = f"SELECT count(*), sum(h) FROM (SELECT hash({position}, {values}) AS h FROM output)"
        expected = model.query("output", query).fetchall()
        if not expected[0][0]:
            raise RuntimeError(f"{race.peers[0].name} gave no rows")
        for entrant in [race.weir, *race.peers[1:]]:
            rows = load(database, entrant)
            if rows.columns != model.columns or rows.query("output", query).fetchall() != expected:
                raise RuntimeError(f"{entrant.name} and {race.peers[0].name} gave different rows")
