"""MariaDB, in latin1 and with LOAD DATA LOCAL. `mariadb` is an empty database."""

import os
import re
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import pytest

from services.database import PASSWORD, USER, Database, Row, output_of
from services.process import certificate, free_port, program, scratch_folder, server

ESCAPES = {"n": "\n", "t": "\t", "0": "\0", "\\": "\\"}
AS_USER = ["--user=root"] if os.geteuid() == 0 else []


class MariadbDatabase(Database):
    def client(self) -> str:
        return program("mariadb")

    def command(self) -> list[str]:
        login = ["-h127.0.0.1", f"-P{self.port}", f"-u{USER}", f"-p{PASSWORD}"]
        session = ["--default-character-set=utf8mb4", "--init-command=SET time_zone = '+00:00'"]
        return [
            self.client(),
            "--no-defaults",
            *login,
            *session,
            "-BN",
            "--local-infile",
            self.name,
        ]

    def sql(self, statements: str) -> list[Row]:
        """The client prints NULL and 'NULL' alike: select `x IS NULL` to tell them apart."""
        lines = output_of(self.command(), statements).split("\n")[:-1]
        return [tuple(unescape(cell) for cell in line.split("\t")) for line in lines]

    def empty(self) -> Database:
        self.sql(f"DROP DATABASE {self.name}; CREATE DATABASE {self.name}")
        return self


def unescape(cell: str) -> str | None:
    return None if cell == "NULL" else re.sub(r"\\(.)", lambda found: ESCAPES[found[1]], cell)


@contextmanager
def serving(
    daemon: str, options: Sequence[str], folder: Path, database: MariadbDatabase
) -> Iterator[MariadbDatabase]:
    """Starts either server on its data folder. Its time zone is not UTC, so that a mix-up shows."""
    database.certificate, key = certificate(folder)
    settings = [
        f"--datadir={folder}/data",
        f"--socket={folder}/socket",
        f"--tmpdir={folder}",
        f"--port={database.port}",
        f"--ssl-cert={database.certificate}",
        f"--ssl-key={key}",
        "--bind-address=127.0.0.1",
        "--skip-name-resolve",
        "--default-time-zone=+09:00",
        "--innodb-flush-log-at-trx-commit=0",
    ]
    root = [database.client(), "--no-defaults", "-uroot", f"-S{folder}/socket", "-e"]

    def ready() -> bool:
        return subprocess.run([*root, "SELECT 1"], capture_output=True, check=False).returncode == 0

    with server([daemon, "--no-defaults", *AS_USER, *settings, *options], folder, ready):
        account = f"{USER}@'127.0.0.1'"
        output_of(
            [
                *root,
                f"CREATE DATABASE {database.name}; CREATE USER {account} IDENTIFIED BY '{PASSWORD}';"
                f"GRANT ALL ON *.* TO {account} WITH GRANT OPTION",
            ]
        )
        yield database


@contextmanager
def running() -> Iterator[MariadbDatabase]:
    daemon = program("mariadbd", "/usr/sbin", "/usr/bin")
    with scratch_folder() as folder:
        install = [program("mariadb-install-db"), "--no-defaults", *AS_USER, "--skip-test-db"]
        output_of(
            [*install, f"--datadir={folder}/data", "--auth-root-authentication-method=normal"]
        )
        with serving(
            daemon, [], folder, MariadbDatabase("mariadb", "test", free_port())
        ) as database:
            yield database


@pytest.fixture(scope="session")
def mariadb_server() -> Iterator[MariadbDatabase]:
    with running() as database:
        yield database


@pytest.fixture
def mariadb(mariadb_server: MariadbDatabase) -> Database:
    return mariadb_server.empty()
