"""Runs the entrants of a race in turn, as whole processes."""

import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from bench.harness import Entrant


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    megabytes: float


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_once(entrant: Entrant) -> Cost:
    if isinstance(entrant.result, Path):
        entrant.result.unlink(missing_ok=True)
    if entrant.reset:
        entrant.reset()
    # A child's peak memory starts at its parent's, so the parent has to be a small one: GNU time.
    with tempfile.NamedTemporaryFile("r") as peak:
        command = ["time", "-f", "%M", "-o", peak.name, *map(str, entrant.command)]
        wall, cpu = time.perf_counter(), children_cpu()
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, env=os.environ | entrant.env
        )
        wall, cpu = time.perf_counter() - wall, children_cpu() - cpu
        if done.returncode:
            raise RuntimeError(f"{entrant.name} failed: {done.stderr.decode(errors='replace')}")
        if entrant.self_timed:
            wall, cpu = map(float, done.stdout.split()[-2:])
        return Cost(wall, cpu, int(peak.read()) * 1024 / 1e6)


def measure(entrants: Sequence[Entrant], runs: int) -> list[Cost]:
    """Each entrant's median times and highest peak."""
    rounds = [[run_once(entrant) for entrant in entrants] for _ in range(runs)]
    return [
        Cost(
            median(cost.wall for cost in costs),
            median(cost.cpu for cost in costs),
            max(cost.megabytes for cost in costs),
        )
        for costs in zip(*rounds)
    ]
