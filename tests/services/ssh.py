"""OpenSSH's server, and SOCKS5 and HTTP proxies. Use with `pytest_plugins = ["services.ssh"]`."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from services.process import accepts, free_port, program, scratch_folder, server

USER, PASSWORD = "tester", "pass@word-7"
INNER_HOST = "inner.test"  # another name for 127.0.0.1, known only behind the SSH server


def new_key(path: Path, *options: str) -> Path:
    command = [program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", str(path), *options]
    subprocess.run(command, check=True)
    return path


@dataclass
class Sshd:
    folder: Path  # the user's home
    port: int

    @property
    def address(self) -> str:
        return f"{USER}@127.0.0.1:{self.port}"

    @property
    def key(self) -> Path:
        return self.folder / "id"

    @property
    def known_host(self) -> str:
        """Its line for a known hosts file."""
        return f"[127.0.0.1]:{self.port} {(self.folder / 'host.pub').read_text()}"

    @property
    def login(self) -> list[str | Path]:
        """The options with which weir gets in."""
        return ["--ssh-key", self.key, "--known-hosts", self.folder / "known"]

    def authorize(self, key: Path) -> None:
        with (self.folder / "authorized").open("a") as keys:
            keys.write(Path(f"{key}.pub").read_text())

    def log(self) -> str:
        return (self.folder / "server.log").read_text()


def private_accounts(folder: Path) -> dict[str, str]:
    """The environment in which sshd knows of USER and INNER_HOST, as this machine does not."""
    hashing = ["openssl", "passwd", "-6", PASSWORD]
    hashed = subprocess.run(hashing, check=True, capture_output=True, text=True).stdout.strip()
    files = {
        "PASSWD": f"{USER}:x:{os.getuid()}:{os.getgid()}::{folder}:/bin/sh\n"
        "sshd:x:65534:65534::/run/sshd:/bin/false\n",
        "HOSTS": f"127.0.0.1 localhost {INNER_HOST}\n",
        "GROUP": f"{USER}:x:{os.getgid()}:\n",
        "SHADOW": f"{USER}:{hashed}:19000:0:99999:7:::\n",
    }
    for name, text in files.items():
        (folder / name).write_text(text)
    paths = {f"NSS_WRAPPER_{name}": str(folder / name) for name in files}
    return paths | {"LD_PRELOAD": "libnss_wrapper.so"}


@contextmanager
def ssh_server(*settings: str) -> Iterator[Sshd]:
    with scratch_folder() as folder:
        sshd = Sshd(folder, free_port())
        new_key(folder / "host")
        sshd.authorize(new_key(sshd.key))
        (folder / "known").write_text(sshd.known_host)
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        lines = [
            *settings,
            f"ListenAddress 127.0.0.1:{sshd.port}",
            f"HostKey {folder}/host",
            f"AuthorizedKeysFile {folder}/authorized",
            "PidFile none",
            "StrictModes no",
            "PermitRootLogin yes",
            f"PermitOpen 127.0.0.1:* localhost:* {INNER_HOST}:*",
            "Subsystem sftp internal-sftp",
        ]
        (folder / "config").write_text("\n".join(lines))
        command = [program("sshd", "/usr/sbin"), "-D", "-e", "-f", str(folder / "config")]
        with server(command, folder, lambda: accepts(sshd.port), private_accounts(folder)):
            yield sshd


@pytest.fixture(scope="session")
def sshd() -> Iterator[Sshd]:
    with ssh_server() as running:
        yield running


@dataclass
class Proxy:
    url: str  # with the password
    folder: Path

    def log(self) -> str:
        return (self.folder / "server.log").read_text()


@pytest.fixture(scope="session")
def socks_proxy() -> Iterator[Proxy]:
    port = free_port()
    command = [program("microsocks"), *f"-i 127.0.0.1 -p {port} -u test -P proxy-secret".split()]
    with scratch_folder() as folder, server(command, folder, lambda: accepts(port)):
        yield Proxy(f"socks5://test:proxy-secret@127.0.0.1:{port}", folder)


@pytest.fixture(scope="session")
def http_proxy() -> Iterator[Proxy]:
    port = free_port()
    with scratch_folder() as folder:
        settings = f"Listen 127.0.0.1\nPort {port}\nAllow 127.0.0.1\nBasicAuth test proxy-secret\n"
        (folder / "config").write_text(settings)
        with server([program("tinyproxy"), "-d", "-c", "config"], folder, lambda: accepts(port)):
            yield Proxy(f"http://test:proxy-secret@127.0.0.1:{port}", folder)
