"""Prints a Markdown table of weir against its fastest peer, worst case first."""

import argparse
import importlib
import re
import sys
import tempfile
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from bench.compare import check_agreement
from bench.data import Data, default_folder
from bench.harness import CASES, Case, Race
from bench.measure import Cost, measure

LARGEST_PARQUET = 1.10  # of DuckDB's file
HEADINGS = ["Case", "Ratio", "Target", "weir s", "CPU s", "MB"]
HEADINGS += ["Fastest peer", "Peer s", "Peer CPU s", "Peer MB", "Parquet size", "Verdict"]


@dataclass(frozen=True)
class Outcome:
    margin: float
    passed: bool
    cells: list[str]


def parquet_share(race: Race) -> float | None:
    """The size of weir's Parquet file over that of DuckDB's."""
    ours = race.weir.result
    theirs = next((peer.result for peer in race.peers if peer.name == "DuckDB"), None)
    if isinstance(ours, Path) and isinstance(theirs, Path) and ours.suffix == ".parquet":
        return ours.stat().st_size / theirs.stat().st_size
    return None


def cost_cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.3f}", f"{cost.cpu:.2f}", f"{cost.megabytes:.0f}"]


def judge(case: Case, race: Race, runs: int) -> Outcome:
    ours, *others = measure([race.weir, *race.peers], runs)
    check_agreement(race)
    peer, theirs = min(zip(race.peers, others), key=lambda pair: pair[1].wall)
    ratio, share = theirs.wall / ours.wall, parquet_share(race)
    target = case.target
    if race.extra_seconds:
        target = theirs.wall / (theirs.wall + race.extra_seconds)
    misses = {
        "too slow": ratio < target,
        "too much memory": race.megabytes and ours.megabytes > race.megabytes,
        "file too large": share and share > LARGEST_PARQUET,
    }
    verdict = ", ".join(name for name, missed in misses.items() if missed)
    cells = [case.name, f"{ratio:.2f}x", f"{target:.2g}x", *cost_cells(ours), peer.name]
    cells += [*cost_cells(theirs), f"{share:.0%}" if share else "", verdict or "ok"]
    return Outcome(ratio / target, not verdict, cells)


def run_case(case: Case, cache: Path, scale: float, runs: int) -> Outcome:
    print(f"{case.name}...", file=sys.stderr)
    with tempfile.TemporaryDirectory(dir=cache) as scratch, ExitStack() as servers:
        try:
            return judge(case, case.make(Data(cache, Path(scratch), scale, servers)), runs)
        except RuntimeError as error:
            print(error, file=sys.stderr)
            return Outcome(0, False, [case.name, *[""] * (len(HEADINGS) - 2), "failed"])


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(HEADINGS, *rows)]
    for row in [HEADINGS, ["-" * width for width in widths], *rows]:
        print("| " + " | ".join(map(str.ljust, row, widths)) + " |")


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for the cases")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the row counts")
    parser.add_argument("--runs", type=int, default=3, help="timings to take the median of")
    parser.add_argument("--list", action="store_true", help="only name the cases")
    options = parser.parse_args()

    for module in sorted(Path(__file__).parent.glob("cases_*.py")):
        importlib.import_module(f"bench.{module.stem}")
    cases = [case for case in CASES if re.search(options.pattern, case.name, re.IGNORECASE)]
    if not cases:
        parser.error(f"no case matches '{options.pattern}'; --list names them")
    if options.list:
        print("\n".join(case.name for case in cases))
        return 0

    cache = default_folder()
    cache.mkdir(mode=0o700, parents=True, exist_ok=True)
    outcomes = [run_case(case, cache, options.scale, options.runs) for case in cases]
    print_table([outcome.cells for outcome in sorted(outcomes, key=lambda each: each.margin)])
    print(f"The generated inputs are kept in {cache}.", file=sys.stderr)
    return 0 if all(outcome.passed for outcome in outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
