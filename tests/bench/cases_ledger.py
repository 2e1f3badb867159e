"""What a large ledger adds to a run that finds nothing new."""

import subprocess
from dataclasses import replace
from pathlib import Path

from bench.data import Data
from bench.harness import Race, case, weir

FILES = 100_000


def write_files(folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(count):
        (folder / f"orders-{number:08}.csv").write_text(f"id,region\n{number},north\n")


@case("nothing new, with 100,000 files in the ledger", target=1)
def nothing_new(data: Data) -> Race:
    """The peer has an empty ledger, and passes over every file as too young: it only lists them."""
    count = data.rows(FILES)
    folder = data.cached(f"drop_{count}", lambda path: write_files(path, count))
    entrants = []
    for name, more in (("loaded", ""), ("listing", ", min_age: 10000d")):
        pipeline = data.out(f"{name}.yaml")
        pipeline.write_text(
            f"sources: {{a: {{url: '{folder}/*.csv', incremental: true{more}}}}}\n"
            f"sinks: {{o: {{url: 'sqlite:///{name}.db', table: t, create: true}}}}\n"
        )
        entrants.append(weir(pipeline, "run", pipeline))
    subprocess.run(entrants[0].command, check=True)

    def rows_in_the_table() -> Path:
        query = ["db", "query", "SELECT count(*) AS n FROM t", "--db", "sqlite:///loaded.db"]
        command = [entrants[0].command[0], *query, "-o", "found.csv"]
        subprocess.run(command, check=True, cwd=data.scratch)
        return data.out("found.csv")

    def one_for_each_file() -> Path:
        data.out("expected.csv").write_text(f"n\n{count}\n")
        return data.out("expected.csv")

    listing = replace(entrants[1], name="listing alone", result=one_for_each_file)
    return Race(replace(entrants[0], result=rows_in_the_table), [listing], extra_seconds=0.1)
