"""Runs are killed at any instant and run again: every sink ends with each row exactly once."""

import itertools
import random
import subprocess
import time

import pytest
from services.process import program

ROWS_IN_A_FILE = 200
KILLS_FOR_A_DATABASE = 70

# Every call by which the committing thread changes something outside the process.
COMMIT_CALLS = ["fdatasync", "fsync", "linkat", "renameat2", "unlink", "sendto"]


class Drop:
    """A folder that gains files, and a pipeline that loads it into a table, a folder and files."""

    def __init__(self, weir, database):
        self.weir, self.database, self.files = weir, database, 0
        weir.write(
            "p.yaml",
            f"""
sources: {{a: {{url: "in/*.csv", incremental: true}}}}
sinks:
  db: {{url: "{database.url}", table: t, create: true}}
  parts: {{url: parts, partition_by: k}}
  files: "files/${{run_id}}.csv"
""",
        )

    def add_file(self):
        first = self.files * ROWS_IN_A_FILE
        rows = "".join(f"{n},k{n % 2}\n" for n in range(first, first + ROWS_IN_A_FILE))
        self.weir.write(f"in/{self.files}.csv", "id,k\n" + rows)
        self.files += 1

    def finish_and_check(self):
        self.weir("run", "p.yaml", "--retries", 3)
        expected = list(range(self.files * ROWS_IN_A_FILE))
        assert [int(n) for (n,) in self.database.sql("SELECT id FROM t ORDER BY id")] == expected
        for folder in ("parts", "files"):
            paths = (self.weir.folder / folder).rglob("*.csv")
            lines = [line for path in paths for line in path.read_text().splitlines()[1:]]
            assert sorted(int(line.split(",")[0]) for line in lines) == expected


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def drop(request, weir):
    return Drop(weir, request.getfixturevalue(request.param))


def test_kills_at_random_instants(weir, drop):
    chance = random.Random(7)
    drop.add_file()
    started = time.monotonic()
    weir("run", "p.yaml")
    duration, kills = time.monotonic() - started, 0
    while kills < KILLS_FOR_A_DATABASE:
        drop.add_file()
        with weir.start("run", "p.yaml") as process:
            time.sleep(chance.uniform(0, duration))
            process.kill()
        killed = process.returncode == -9
        kills += killed
        duration *= 1.1 if killed else 0.7
    drop.finish_and_check()


def test_a_kill_at_each_step_of_the_commit(weir, drop):
    strace, kills = program("strace"), 0
    env = weir.env | {"ASAN_OPTIONS": "detect_leaks=0"}
    for call in COMMIT_CALLS:
        for nth in itertools.count(1):
            drop.add_file()
            kill = ["-o", "/dev/null", "-e", call, "-e", f"inject={call}:signal=KILL:when={nth}"]
            command = [strace, *kill, weir.program, "run", "p.yaml"]
            done = subprocess.run(command, cwd=weir.folder, env=env, capture_output=True)
            if done.returncode == 0:
                break
            assert done.returncode == -9, done.stderr
            kills += 1
            weir("run", "p.yaml", "--retries", 3)
    assert kills > 20
    drop.add_file()
    drop.finish_and_check()
    assert not list(weir.folder.rglob(".weir-*.tmp"))
