"""MinIO, for S3. Use with `pytest_plugins = ["services.minio"]`."""

import hashlib
import hmac
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import quote, urlencode, urlsplit
from xml.etree import ElementTree

import pytest

from services.process import TOOLS, accepts, free_port, program, scratch_folder, server
from services.web import Reply, Request, send

ACCESS_KEY, SECRET_KEY, REGION = "weirtestkey", "weir/test+secret", "eu-west-1"


def signed(request: Request, endpoint: str, service: str) -> Request:
    """Adds Signature Version 4. The query must be sorted already."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    payload = hashlib.sha256(request.body).hexdigest()
    own = {"host": urlsplit(endpoint).netloc, "x-amz-content-sha256": payload, "x-amz-date": stamp}
    names, lines = ";".join(own), "".join(f"{name}:{value}\n" for name, value in own.items())
    query = request.target.partition("?")[2]
    canonical = "\n".join([request.method, request.path, query, lines, names, payload])
    scope = f"{stamp[:8]}/{REGION}/{service}/aws4_request"
    text = f"AWS4-HMAC-SHA256\n{stamp}\n{scope}\n{hashlib.sha256(canonical.encode()).hexdigest()}"
    key = f"AWS4{SECRET_KEY}".encode()
    for part in [*scope.split("/"), text]:
        key = hmac.digest(key, part.encode(), "sha256")
    proof = f"Credential={ACCESS_KEY}/{scope}, SignedHeaders={names}, Signature={key.hex()}"
    request.headers |= own | {"authorization": f"AWS4-HMAC-SHA256 {proof}"}
    return request


def texts(reply: Reply, name: str) -> list[str]:
    return [
        found.text or "" for found in ElementTree.fromstring(reply.body).iterfind(f".//{{*}}{name}")
    ]


class Bucket:
    """A new, empty bucket, and a client for it that shares no code with weir."""

    secrets = (ACCESS_KEY, SECRET_KEY)

    def __init__(self, endpoint: str) -> None:
        self.endpoint, self.name = endpoint, f"b{uuid.uuid4().hex}"
        self.root = f"s3://{self.name}"
        self.call("PUT", "")

    def env(self, endpoint: str | None = None) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": endpoint or self.endpoint,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_REGION": REGION,
        }

    def call(self, method: str, key: str, body: bytes = b"", **query: str) -> Reply:
        target = f"/{self.name}/{quote(key)}?{urlencode(sorted(query.items()), quote_via=quote)}"
        reply = send(self.endpoint, signed(Request(method, target, {}, body), self.endpoint, "s3"))
        assert reply.status < 300, reply.body
        return reply

    def put(self, key: str, data: bytes) -> None:
        self.call("PUT", key, data)

    def get(self, key: str) -> bytes:
        return self.call("GET", key).body

    def names(self) -> list[str]:
        return texts(self.call("GET", ""), "Key")

    def unfinished(self, key: str) -> list[str]:
        return texts(self.call("GET", "", uploads="", prefix=key), "UploadId")

    def temporary_credentials(self) -> dict[str, str]:
        """From MinIO's own STS, under the names that AWS gives them."""
        form = {"content-type": "application/x-www-form-urlencoded"}
        request = Request("POST", "/", form, b"Action=AssumeRole&Version=2011-06-15")
        reply = send(self.endpoint, signed(request, self.endpoint, "sts"))
        names = ("AccessKeyId", "SecretAccessKey", "SessionToken", "Expiration")
        return {name: texts(reply, name)[0] for name in names}


@contextmanager
def running() -> Iterator[str]:
    """Gives the server's endpoint."""
    port = free_port()
    endpoint = f"http://127.0.0.1:{port}"
    env = {
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_SITE_REGION": REGION,
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
    }

    def ready() -> bool:
        return (
            accepts(port) and send(endpoint, Request("GET", "/minio/health/cluster")).status == 200
        )

    with scratch_folder() as folder:
        command = [
            program("minio", TOOLS / "minio/bin"),
            "server",
            "--address",
            f"127.0.0.1:{port}",
        ]
        with server(
            [*command, "--certs-dir", folder / "certs", folder / "data"], folder, ready, env
        ):
            yield endpoint


@pytest.fixture(scope="session")
def minio() -> Iterator[str]:
    with running() as endpoint:
        yield endpoint


@pytest.fixture
def s3(minio: str) -> Bucket:
    return Bucket(minio)
