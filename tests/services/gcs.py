"""A mock of Google Cloud Storage's JSON API and of Google's token service, written from their
references. Use with `pytest_plugins = ["services.gcs"]`."""

import base64
import itertools
import json
import re
import subprocess
import time
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import pytest

from services.process import certificate, scratch_folder
from services.web import Reply, Request, json_reply, ranged, web_server

EMAIL = "loader@weir-test.iam.gserviceaccount.com"
LOGIN = {"client_id": "gcloud", "client_secret": "the-client-secret", "refresh_token": "1//refresh"}
GRANULE, PAGE = 256 * 1024, 1000


def decode(part: str) -> bytes:
    return base64.urlsafe_b64decode(part + "==")


def refusal(status: int, message: str) -> Reply:
    return json_reply({"error": {"code": status, "message": message}}, status)


@dataclass
class Upload:
    name: str
    generation: str | None
    data: bytearray = field(default_factory=bytearray)


class Bucket:
    """The server, with one bucket in it."""

    name, root = "lake", "gs://lake"

    def __init__(self, key: Path, folder: Path) -> None:
        self.key, self.folder, self.endpoint = key, folder, ""
        self.objects: dict[str, tuple[str, bytes]] = {}
        self.uploads: dict[str, Upload] = {}
        self.tokens: dict[str, float] = {}  # to the time when each expires
        self.token_seconds = 3600
        self.most_kept: int | None = None  # of each chunk, since Google may keep only its start
        self.generations = itertools.count(1_700_000_000_000_000)

    @property
    def secrets(self) -> list[str]:
        return list(self.tokens)

    def env(self, endpoint: str | None = None, **changes: str) -> dict[str, str]:
        account = {
            "type": "service_account",
            "client_email": EMAIL,
            "private_key": self.key.read_text(),
            "token_uri": f"{self.endpoint}/token",
        }
        path = self.folder / "account.json"
        path.write_text(json.dumps(account | changes))
        host = endpoint or self.endpoint
        return {"STORAGE_EMULATOR_HOST": host, "GOOGLE_APPLICATION_CREDENTIALS": str(path)}

    def put(self, key: str, data: bytes) -> None:
        self.objects[key] = (str(next(self.generations)), data)

    def get(self, key: str) -> bytes:
        return self.objects[key][1]

    def names(self) -> list[str]:
        return sorted(self.objects)

    def unfinished(self, key: str) -> list[str]:
        return [session for session, upload in self.uploads.items() if upload.name == key]

    def issue_token(self) -> Reply:
        token = f"ya29.{uuid.uuid4().hex}"
        self.tokens[token] = time.time() + self.token_seconds
        return json_reply({"access_token": token, "expires_in": self.token_seconds})

    def is_valid(self, assertion: str) -> bool:
        header, claims, signature = assertion.split(".")
        path = self.folder / f"{uuid.uuid4()}.signature"
        path.write_bytes(decode(signature))
        check = ["openssl", "dgst", "-sha256", "-prverify", str(self.key), "-signature", str(path)]
        done = subprocess.run(check, input=f"{header}.{claims}".encode(), capture_output=True)
        said = json.loads(decode(claims))
        return (
            done.returncode == 0
            and re.fullmatch(r"[\w.-]+", assertion) is not None
            and json.loads(decode(header))["alg"] == "RS256"
            and (said["iss"], said["aud"]) == (EMAIL, f"{self.endpoint}/token")
            and said["scope"].startswith("https://www.googleapis.com/auth/")
            and said["iat"] <= time.time() < said["exp"] <= said["iat"] + 3600
        )

    def exchange(self, form: dict[str, str]) -> Reply:
        if form == LOGIN | {"grant_type": "refresh_token"} or (
            form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
            and self.is_valid(form["assertion"])
        ):
            return self.issue_token()
        return json_reply({"error": "invalid_grant", "error_description": "Invalid grant."}, 400)

    def matches(self, name: str, generation: str | None) -> bool:
        return generation in (None, self.objects.get(name, ("0",))[0])

    def listing(self, query: dict[str, str]) -> Reply:
        prefix, delimiter = query.get("prefix", ""), query.get("delimiter")
        names = [
            name
            for name in self.names()
            if name.startswith(prefix)
            and name > query.get("pageToken", "")
            and not (delimiter and delimiter in name[len(prefix) :])
        ]
        items = [
            {
                "name": name,
                "size": str(len(self.get(name))),
                "generation": self.objects[name][0],
                "updated": "2024-01-31T10:00:00.123Z",
            }
            for name in names[:PAGE]
        ]
        more = {"nextPageToken": names[PAGE - 1]} if len(names) > PAGE else {}
        return json_reply(({"items": items} if items else {}) | more)

    def resume(self, request: Request) -> Reply:
        session = request.query["upload_id"]
        if session not in self.uploads:
            return refusal(404, "No such upload.")
        upload = self.uploads[session]
        if request.method == "DELETE":
            del self.uploads[session]
            return Reply(499)
        span = re.fullmatch(r"bytes (?:(\d+)-(\d+)|\*)/(\d+|\*)", request.headers["content-range"])
        if not span:
            return refusal(400, "Bad Content-Range.")
        first, last = int(span[1] or len(upload.data)), int(span[2] or len(upload.data) - 1)
        is_last = span[3] != "*"
        if first > len(upload.data) or last + 1 - first != len(request.body):
            return refusal(400, "The chunk does not follow the bytes before it.")
        if not is_last and len(request.body) % GRANULE:
            return refusal(400, "A chunk must be a multiple of 256 KiB.")
        upload.data += request.body[len(upload.data) - first : self.most_kept]
        if not is_last or len(upload.data) < int(span[3]):
            return Reply(308, b"", {"range": f"bytes=0-{len(upload.data) - 1}"})
        del self.uploads[session]
        if not self.matches(upload.name, upload.generation):
            return refusal(412, "The precondition did not hold.")
        self.put(upload.name, bytes(upload.data))
        return json_reply({"name": upload.name})

    def begin(self, request: Request) -> Reply:
        session = uuid.uuid4().hex
        self.uploads[session] = Upload(
            request.query["name"], request.query.get("ifGenerationMatch")
        )
        location = f"http://{request.headers['host']}{request.target}&upload_id={session}"
        return Reply(200, b"", {"location": location})

    def one_object(self, request: Request, name: str) -> Reply:
        if name not in self.objects:
            return refusal(404, f"No such object: {self.name}/{name}")
        if not self.matches(name, request.query.get("ifGenerationMatch")):
            return refusal(412, "The precondition did not hold.")
        if request.method == "DELETE":
            del self.objects[name]
            return Reply(204)
        if request.query.get("alt") != "media":
            return json_reply({"name": name})
        generation, data = self.objects[name]
        return ranged(request, data, {"x-goog-generation": generation})

    def __call__(self, request: Request) -> Reply:
        if request.path == "/token":
            return self.exchange(request.form)
        if "upload_id" in request.query:
            return self.resume(request)
        token = request.headers.get("authorization", "").removeprefix("Bearer ")
        if self.tokens.get(token, 0) < time.time():
            return refusal(401, "Invalid Credentials")
        place = re.fullmatch(rf"(/upload)?/storage/v1/b/{self.name}/o(?:/([^/]+))?", request.path)
        if not place:
            return refusal(404, "The specified bucket does not exist.")
        if place[1] and (request.method, request.query["uploadType"]) == ("POST", "resumable"):
            return self.begin(request)
        return (
            self.one_object(request, unquote(place[2])) if place[2] else self.listing(request.query)
        )


@pytest.fixture(scope="session")
def key_pair() -> Iterator[tuple[Path, Path]]:
    """A certificate for this machine, and its RSA key."""
    with scratch_folder() as folder:
        yield certificate(folder)


@pytest.fixture
def gcs(key_pair: tuple[Path, Path]) -> Iterator[Bucket]:
    with scratch_folder() as folder:
        bucket = Bucket(key_pair[1], folder)
        with web_server(bucket) as server:
            bucket.endpoint = server.url
            yield bucket
