"""What a case is made of. A case is a function from Data to a Race; see cases_conversions.py."""

import os
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from bench.data import Data

ROOT = Path(__file__).resolve().parents[2]

# A CSV, JSON or Parquet file, or a call that gives such a file or a pyarrow table.
Result = Path | Callable[[], object]

# The script times its own work, so that starting Python and importing are not charged to it.
SELF_TIMED = """\
import sys, time
{imports}
_wall, _cpu = time.perf_counter(), time.process_time()
{code}
print(time.perf_counter() - _wall, time.process_time() - _cpu)
"""


@dataclass(frozen=True)
class Entrant:
    name: str
    command: Sequence[str | Path]
    result: Result
    # Runs before each timing, to empty a table for instance. A result file is removed anyway.
    reset: Callable[[], object] | None = None
    env: dict[str, str] = field(default_factory=dict)
    self_timed: bool = False


@dataclass(frozen=True)
class Race:
    weir: Entrant
    peers: Sequence[Entrant]
    ordered: bool = True  # whether the rows must come in the same order
    float_digits: int | None = None  # compare floats to so many digits, as sums depend on order
    megabytes: int | None = 128  # weir's limit
    extra_seconds: float | None = None  # in place of a ratio: how much longer weir may take


@dataclass(frozen=True)
class Case:
    name: str
    target: float  # the fastest peer's wall time over weir's
    make: Callable[[Data], Race]


CASES: list[Case] = []


def case(name: str, target: float) -> Callable[[Callable[[Data], Race]], Case]:
    def register(make: Callable[[Data], Race]) -> Case:
        CASES.append(Case(name, target, make))
        return CASES[-1]

    return register


def weir(
    result: Result, *arguments: str | Path, reset: Callable[[], object] | None = None
) -> Entrant:
    return Entrant("weir", [os.environ.get("WEIR", ROOT / "build/weir"), *arguments], result, reset)


def duckdb(result: Result, sql: str) -> Entrant:
    program = Path(sys.executable).with_name("duckdb")
    settings = "SET autoinstall_known_extensions = false;"
    return Entrant("DuckDB", [program, "-init", os.devnull, "-c", f"{settings} {sql}"], result)


def python(name: str, result: Result, imports: str, code: str) -> Entrant:
    script = SELF_TIMED.format(imports=imports, code=code)
    return Entrant(name, [sys.executable, "-c", script], result, self_timed=True)


def polars(result: Result, code: str) -> Entrant:
    return python("Polars", result, "import polars as pl", code)
