"""Runs the built program as a user would. WEIR names it; the default is build/weir."""

import json
import os
import subprocess
import sys
from decimal import Decimal
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests"))
pytest.register_assert_rewrite("services")


class ModuleWithOracles(pytest.Module):
    """A module that imports an oracle which is not installed is skipped, except in CI."""

    def collect(self):
        try:
            return super().collect()
        except self.CollectError as error:
            cause = error.__cause__
            if os.environ.get("CI") or not isinstance(cause, ModuleNotFoundError):
                raise
            reason = f"{self.name} needs {cause.name}, which ./dev setup installs with micromamba"
        pytest.skip(reason, allow_module_level=True)


def pytest_pycollect_makemodule(module_path, parent):
    return ModuleWithOracles.from_parent(parent, path=module_path)


# Here, so that all test files share one server of each kind.
from services.mariadb import mariadb, mariadb_server  # noqa: E402, F401
from services.mysql import mysql, mysql_server  # noqa: E402, F401
from services.postgresql import postgresql, postgresql_server  # noqa: E402, F401
from services.sqlite import sqlite  # noqa: E402, F401


class Weir:
    """The program, run in a test's own folder, away from the user's settings and any cloud."""

    def __init__(self, folder):
        self.program = str(Path(os.environ.get("WEIR", ROOT / "build/weir")).resolve())
        self.folder = folder
        kept = ("PATH", "ASAN_OPTIONS", "LSAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "G_SLICE")
        self.env = {name: os.environ[name] for name in kept if name in os.environ} | {
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "WEIR_AZURE_METADATA_DISABLED": "true",
        }

    def start(self, *arguments, env=None, **options):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return subprocess.Popen(
            [self.program, *map(str, arguments)],
            env=self.env | (env or {}),
            **{"cwd": self.folder} | pipes | options,
        )

    def __call__(self, *arguments, stdin=b"", code=0, timeout=120, **options):
        """Checks the exit code. The result has `out` and `err` as text, and `stdout` as bytes."""
        with self.start(*arguments, **options) as process:
            try:
                data = stdin.encode() if isinstance(stdin, str) else stdin
                stdout, stderr = process.communicate(data, timeout)
            finally:
                process.kill()
        done = subprocess.CompletedProcess(arguments, process.returncode, stdout, stderr)
        done.out, done.err = stdout.decode(errors="replace"), stderr.decode(errors="replace")
        assert done.returncode == code, done.err
        return done

    def rows(self, *arguments, exact=False, **options):
        """The rows of `weir run ARGUMENTS`. With `exact`, fractions are Decimals."""
        lines = self("run", *arguments, "-t", "jsonl", **options).stdout.splitlines()
        return [json.loads(line, parse_float=Decimal if exact else float) for line in lines]

    def types(self, source, *arguments, **options):
        """Each column's type, as `weir inspect` gives it."""
        found = json.loads(self("inspect", source, *arguments, "-t", "json", **options).out)
        return {column["name"]: column["type"] for column in found["columns"]}

    def fails(self, *arguments, **options):
        """The message of a command that must exit 2."""
        return self(*arguments, code=2, **options).err

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


@pytest.fixture
def weir(tmp_path):
    return Weir(tmp_path)


@pytest.fixture(params=["sqlite", "postgresql", "mariadb", "mysql"])
def database(request):
    """An empty database of each kind in turn."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["postgresql", "mariadb", "mysql"])
def database_server(request):
    return request.getfixturevalue(request.param)
