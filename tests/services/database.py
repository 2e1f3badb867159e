"""What the tests ask of any SQL database, answered by that database's own client."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

Row = tuple[str | None, ...]

USER, PASSWORD = "test", "s3cr3t-pw"


def output_of(command: list[str], stdin: str = "", env: dict[str, str] | None = None) -> str:
    done = subprocess.run(command, input=stdin.encode(), capture_output=True, env=env, check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed: {(done.stderr + done.stdout).decode()[-2000:]}")
    return done.stdout.decode()


def split_rows(text: str) -> list[Row]:
    """Rows ended by RS, of values parted by US, where SUB stands for NULL."""
    rows = text.removesuffix("\x1e").split("\x1e") if text else []
    return [tuple(None if cell == "\x1a" else cell for cell in row.split("\x1f")) for row in rows]


@dataclass
class Database:
    kind: str  # sqlite, postgresql, mariadb or mysql
    name: str
    port: int = 0
    certificate: Path | None = None  # the server's own, for localhost and 127.0.0.1

    @property
    def url(self) -> str:
        return f"{self.kind}://{USER}:{PASSWORD}@127.0.0.1:{self.port}/{self.name}"

    def command(self) -> list[str]:
        """The client, reading SQL from its standard input."""
        raise NotImplementedError

    def sql(self, statements: str) -> list[Row]:
        """Runs statements, of which only the last may give rows. Values come as text."""
        raise NotImplementedError

    def value(self, query: str) -> str | None:
        return self.sql(query)[0][0]
