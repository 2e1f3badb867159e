"""A SQLite file in the test's folder, behind the same interface as the servers."""

from pathlib import Path

import pytest

from services.database import Database, Row, output_of, split_rows
from services.process import program


class SqliteDatabase(Database):
    @property
    def url(self) -> str:
        return f"sqlite:///{self.name}"

    def command(self) -> list[str]:
        return [
            program("sqlite3"),
            "-init",
            "/dev/null",
            "-bail",
            "-ascii",
            "-nullvalue",
            "\x1a",
            self.name,
        ]

    def sql(self, statements: str) -> list[Row]:
        return split_rows(output_of(self.command(), statements))


@pytest.fixture
def sqlite(tmp_path: Path) -> Database:
    return SqliteDatabase("sqlite", str(tmp_path / "test.db"))
