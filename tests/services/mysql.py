"""MySQL, with LOAD DATA LOCAL off as it comes. `mysql` is an empty database."""

from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from services.database import Database, output_of
from services.mariadb import AS_USER, MariadbDatabase, serving
from services.process import TOOLS, free_port, program, scratch_folder


class MysqlDatabase(MariadbDatabase):
    def client(self) -> str:
        return program("mysql", TOOLS / "mysql/bin")


@contextmanager
def running() -> Iterator[MariadbDatabase]:
    daemon = program("mysqld", TOOLS / "mysql/bin")
    with scratch_folder() as folder:
        small = [
            "--innodb-redo-log-capacity=32M",
            "--innodb-doublewrite=0",
            "--performance-schema=0",
        ]
        output_of(
            [
                daemon,
                "--no-defaults",
                "--initialize-insecure",
                *AS_USER,
                f"--datadir={folder}/data",
                *small,
            ]
        )
        options = [*small, "--mysqlx=OFF", "--sync-binlog=0"]
        with serving(
            daemon, options, folder, MysqlDatabase("mysql", "test", free_port())
        ) as database:
            yield database


@pytest.fixture(scope="session")
def mysql_server() -> Iterator[MariadbDatabase]:
    with running() as database:
        yield database


@pytest.fixture
def mysql(mysql_server: MariadbDatabase) -> Database:
    return mysql_server.empty()
