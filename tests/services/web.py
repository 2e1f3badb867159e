"""Loopback web servers whose answers a test writes, and that can stand before a real server."""

import http.client
import json
import re
import socket
import ssl
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest


@dataclass
class Request:
    method: str
    target: str
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.target.partition("?")[2], keep_blank_values=True))

    @property
    def form(self) -> dict[str, str]:
        return dict(parse_qsl(self.body.decode()))


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)  # names in lower case
    cut: int | None = None  # hang up after so many bytes of the body


Handler = Callable[[Request], Reply | None]  # None hangs up without an answer


def json_reply(value: object, status: int = 200, **headers: str) -> Reply:
    return Reply(status, json.dumps(value).encode(), {"content-type": "application/json"} | headers)


def ranged(request: Request, data: bytes, headers: dict[str, str]) -> Reply:
    """Answers as a file server does."""
    if request.headers.get("if-match", headers.get("etag")) != headers.get("etag"):
        return Reply(412)
    wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", request.headers.get("range", ""))
    if not wanted:
        return Reply(200, data, dict(headers))
    first, last = int(wanted[1]), min(int(wanted[2] or len(data)), len(data) - 1)
    if first > last:
        return Reply(416)
    span = {"content-range": f"bytes {first}-{last}/{len(data)}"}
    return Reply(206, data[first : last + 1], headers | span)


def send(endpoint: str, request: Request) -> Reply:
    """Passes the request to the endpoint's host and port, with its headers as they are."""
    with closing(http.client.HTTPConnection(urlsplit(endpoint).netloc, timeout=60)) as connection:
        connection.request(request.method, request.target, request.body, request.headers)
        response = connection.getresponse()
        headers = {name.lower(): value for name, value in response.getheaders()}
        for name in ("content-length", "transfer-encoding", "connection"):
            headers.pop(name, None)
        return Reply(response.status, response.read(), headers)


class Web(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, handler: Handler, tls: tuple[Path, Path] | None) -> None:
        super().__init__(("127.0.0.1", 0), Exchange)
        self.handler = handler
        self.requests: list[Request] = []
        self.bytes_sent = 0
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True)


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Web

    def answer(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        request = Request(self.command, self.path, headers, body)
        self.server.requests.append(request)
        reply = self.server.handler(request)
        self.close_connection = reply is None or reply.cut is not None
        if reply is None:
            return
        self.send_response_only(reply.status)
        chunked = "transfer-encoding" in reply.headers
        length = {} if chunked else {"content-length": str(len(reply.body))}
        for name, value in (length | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.server.bytes_sent += len(reply.body[: reply.cut])
        body = b"%x\r\n%s\r\n0\r\n\r\n" % (len(reply.body), reply.body) if chunked else reply.body
        self.wfile.write(body[: reply.cut])

    def handle(self) -> None:
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    do_GET = do_PUT = do_POST = do_DELETE = answer


@contextmanager
def web_server(handler: Handler, tls: tuple[Path, Path] | None = None) -> Iterator[Web]:
    with Web(handler, tls) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            yield server
        finally:
            server.socket.shutdown(socket.SHUT_RDWR)  # so that the loop wakes at once
            server.shutdown()
            thread.join()


@pytest.fixture
def web() -> Iterator[Callable[..., Web]]:
    """web(handler) starts a server that lasts as long as the test."""
    with ExitStack() as stack:
        yield lambda *arguments: stack.enter_context(web_server(*arguments))
