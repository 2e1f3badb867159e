"""PostgreSQL with SCRAM and TLS. `postgresql` is an empty database."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

from services.database import PASSWORD, USER, Database, Row, output_of, split_rows
from services.process import certificate, free_port, program, scratch_folder, server


def tool(name: str) -> str:
    """Debian keeps the server's programs off the PATH, in a folder for each version."""
    return program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))


class PostgresqlDatabase(Database):
    def command(self) -> list[str]:
        url = f"{self.url}?sslmode=disable&client_encoding=UTF8"
        style = ["-XqAt", "-F", "\x1f", "-R", "\x1e", "-P", "null=\x1a"]
        return [tool("psql"), *style, "-v", "ON_ERROR_STOP=1", url]

    def sql(self, statements: str) -> list[Row]:
        env = {"PGTZ": "UTC"}
        return split_rows(output_of(self.command(), statements, env).removesuffix("\n"))


@contextmanager
def running() -> Iterator[Database]:
    """The server refuses to run as root. Its time zone is not UTC, so that a mix-up shows."""
    with scratch_folder() as folder:
        cert, key = certificate(folder)
        (folder / "password").write_text(PASSWORD)
        user: list[str] = []
        if os.geteuid() == 0:
            user = ["setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups"]
            for path in (folder, key):
                shutil.chown(path, "postgres")
        data, port = str(folder / "data"), free_port()
        options = f"-N -U {USER} -A scram-sha-256 -E UTF8 --locale=C".split()
        initdb = [*user, tool("initdb"), "-D", data, f"--pwfile={folder}/password", *options]
        subprocess.run(initdb, check=True, capture_output=True, cwd=folder)
        settings = ["ssl=on", f"ssl_cert_file={cert}", f"ssl_key_file={key}", "timezone=Asia/Tokyo"]
        place = ["-D", data, "-h", "127.0.0.1", "-p", str(port), "-k", str(folder), "-F"]
        command = [*user, tool("postgres"), *place, *(f"--{setting}" for setting in settings)]
        probe = [tool("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port)]
        with server(command, folder, lambda: subprocess.run(probe, check=False).returncode == 0):
            admin = PostgresqlDatabase("postgresql", "postgres", port, cert)
            admin.sql("CREATE DATABASE test")
            yield replace(admin, name="test")


@pytest.fixture(scope="session")
def postgresql_server() -> Iterator[Database]:
    with running() as database:
        yield database


@pytest.fixture
def postgresql(postgresql_server: Database) -> Database:
    postgresql_server.sql("""
        SELECT format('DROP SCHEMA %I CASCADE', nspname) FROM pg_namespace
        WHERE nspname !~ '^(pg_|information_schema)' \\gexec
        CREATE SCHEMA public""")
    return postgresql_server
