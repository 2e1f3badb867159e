"""Azurite, the emulator of Azure Blob Storage. Use with `pytest_plugins = ["services.azurite"]`."""

import base64
import hmac
import uuid
from collections.abc import Iterator
from urllib.parse import quote, urlencode
from xml.etree import ElementTree

import pytest

from services.process import TOOLS, accepts, free_port, program, scratch_folder, server
from services.web import Reply, Request, send

ACCOUNT, KEY = "weirtest", base64.b64encode(b"weir's test key for Azurite?>").decode()


def shared_access_signature(permissions: str = "rwdlac") -> str:
    fields = {"sp": permissions, "ss": "b", "srt": "sco", "se": "2099-01-01T00:00:00Z"}
    version = "2019-12-12"
    lines = [ACCOUNT, permissions, "b", "sco", "", fields["se"], "", "", version, ""]
    digest = hmac.digest(base64.b64decode(KEY), "\n".join(lines).encode(), "sha256")
    return urlencode(fields | {"sv": version, "sig": base64.b64encode(digest).decode()})


class Container:
    """A new, empty container, and a client for it that shares no code with weir."""

    secrets = (KEY,)

    def __init__(self, endpoint: str) -> None:
        self.endpoint, self.name = endpoint, f"c{uuid.uuid4().hex}"
        self.root = f"az://{self.name}"
        self.call("PUT", "?restype=container")

    def env(self, endpoint: str | None = None) -> dict[str, str]:
        address = f"{endpoint or self.endpoint}/{ACCOUNT}"
        text = f"AccountName={ACCOUNT};AccountKey={KEY};BlobEndpoint={address};"
        return {"AZURE_STORAGE_CONNECTION_STRING": text}

    def send(self, request: Request) -> Reply:
        """Sends it with full access."""
        target = (
            request.target + ("&" if "?" in request.target else "?") + shared_access_signature()
        )
        headers = {
            name: value for name, value in request.headers.items() if name != "authorization"
        }
        return send(self.endpoint, Request(request.method, target, headers, request.body))

    def call(self, method: str, rest: str, body: bytes = b"") -> Reply:
        headers = {"x-ms-blob-type": "BlockBlob"}
        reply = self.send(Request(method, f"/{ACCOUNT}/{self.name}{rest}", headers, body))
        assert reply.status < 300, reply.body
        return reply

    def put(self, key: str, data: bytes) -> None:
        self.call("PUT", f"/{quote(key)}", data)

    def get(self, key: str) -> bytes:
        return self.call("GET", f"/{quote(key)}").body

    def names(self) -> list[str]:
        listing = ElementTree.fromstring(self.call("GET", "?restype=container&comp=list").body)
        return [name.text or "" for name in listing.iterfind(".//Blob/Name")]


@pytest.fixture(scope="session")
def azurite() -> Iterator[str]:
    """The server's endpoint, without the account."""
    port = free_port()
    script = program("azurite-blob", TOOLS / "azurite/node_modules/.bin")
    flags = "--blobHost 127.0.0.1 --inMemoryPersistence --disableTelemetry --skipApiVersionCheck"
    command = [program("node"), script, *flags.split(), "--silent", "--blobPort", str(port)]
    env = {"AZURITE_ACCOUNTS": f"{ACCOUNT}:{KEY}"}
    with scratch_folder() as folder, server(command, folder, lambda: accepts(port), env):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def azure(azurite: str) -> Container:
    return Container(azurite)
