"""Web servers as sources and sinks."""

import base64
import gzip
import io
import signal
import threading
import time

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from services.web import Reply, json_reply, ranged

pytest_plugins = ["services.web", "services.gcs", "services.ssh"]

SMALL, ROWS = b"id,name\n1,Ada\n2,Bo\n", [{"id": 1, "name": "Ada"}, {"id": 2, "name": "Bo"}]
LARGE = b"id,name\n" + b"".join(b"%d,row %d\n" % (i, i) for i in range(40_000))
TAG, DATE = {"etag": '"v1"'}, {"last-modified": "Wed, 31 Jan 2024 10:00:00 GMT"}
TOKEN = "tok-5ecret-value"


def file_of(data, headers=TAG):
    return lambda request: ranged(request, data, headers)


def in_turn(*handlers):
    """Each answers one request, and the last all the rest."""
    waiting = list(handlers)
    return lambda request: (waiting.pop(0) if len(waiting) > 1 else waiting[0])(request)


def cut(handler, size):
    def answer(request):
        reply = handler(request)
        reply.cut = size
        return reply

    return answer


def test_the_table_is_named_after_the_path_and_the_query_goes_as_typed(weir, web):
    server = web(file_of(SMALL))
    url = f"{server.url}/año 1/data.csv?delimiter=%7e&x=a+b&y=%2f#part"
    assert weir.rows("-f", url, "-q", "SELECT * FROM data") == ROWS
    assert [r.target for r in server.requests] == [
        "/a%C3%B1o%201/data.csv?delimiter=%7e&x=a+b&y=%2f"
    ]


def test_an_api_with_no_suffix_and_no_length_is_read(weir, web):
    reply = json_reply(ROWS)
    reply.headers["transfer-encoding"] = "chunked"
    assert weir.rows("-f", f"{web(lambda _: reply).url}/posts", "-q", "SELECT * FROM posts") == ROWS


def test_a_body_that_the_server_compressed_is_unpacked(weir, web):
    server = web(file_of(gzip.compress(SMALL), {"content-encoding": "gzip"}))
    assert weir.rows("-f", f"{server.url}/data.csv") == ROWS


def test_tls_is_verified_against_the_authority_given(weir, web, key_pair):
    url = f"{web(file_of(SMALL), key_pair).url}/data.csv"
    assert "--ca-cert" in weir.fails("run", "-f", url)
    assert weir.rows("-f", url, "--ca-cert", key_pair[0]) == ROWS
    assert weir.rows("-f", url, "--insecure") == ROWS


@pytest.mark.parametrize("kind", ["socks_proxy", "http_proxy"])
def test_requests_go_through_a_proxy(weir, web, key_pair, request, kind):
    proxy = request.getfixturevalue(kind).url
    source = ["-f", f"{web(file_of(SMALL), key_pair).url}/data.csv", "--ca-cert", key_pair[0]]
    assert weir.rows(*source, "--proxy", proxy) == ROWS
    message = weir.fails("run", *source, "--proxy", proxy.replace("secret", "mistake"))
    assert "proxy-mistake" not in message


def test_a_busy_server_is_asked_again_no_sooner_than_it_says(weir, web):
    times = []

    def answer(request):
        times.append(time.monotonic())
        return [Reply(503), Reply(429, b"", {"retry-after": "1"}), Reply(200, SMALL)][
            len(times) - 1
        ]

    assert weir.rows("-f", f"{web(answer).url}/data.csv") == ROWS
    assert times[2] >= times[1] + 1


def test_retries_end_and_the_message_has_the_status(weir, web):
    server = web(lambda _: Reply(503, b"down for repairs\x1b[2J"))
    message = weir.fails("run", "-f", f"{server.url}/data.csv", "--http-retries", 1)
    assert "HTTP 503 (down for repairs)" in message and "\x1b" not in message
    assert len(server.requests) == 2


def test_a_missing_file_is_not_retried(weir, web):
    server = web(lambda _: Reply(404))
    assert "404" in weir.fails("run", "-f", f"{server.url}/data.csv")
    assert len(server.requests) == 1


def test_a_silent_server_times_out_or_is_interrupted(weir, web):
    asked, over = threading.Event(), threading.Event()
    url = f"{web(lambda _: asked.set() or (over.wait(60) and None)).url}/data.csv"
    with weir.start("run", "-f", url) as process:
        assert asked.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    assert "timed out" in weir.fails(
        "run", "-f", url, "--http-timeout", "100ms", "--http-retries", 0
    )
    over.set()


@pytest.mark.parametrize(
    "serve",
    [file_of(LARGE), file_of(LARGE, DATE), lambda _: Reply(200, LARGE, TAG)],
    ids=["etag", "date", "no ranges"],
)
def test_a_download_cut_in_mid_body_resumes(weir, web, serve):
    server = web(in_turn(cut(serve, 100_001), cut(serve, 150_002), serve))
    assert weir("run", "-f", f"{server.url}/data.csv").stdout == LARGE
    assert server.requests[1].headers["range"] == "bytes=100001-"


@pytest.mark.parametrize("headers", [{}, {"transfer-encoding": "chunked"}, {"etag": 'W/"1"'}])
def test_a_short_body_that_cannot_be_pinned_is_an_error(weir, web, headers):
    server = web(lambda _: Reply(200, LARGE, headers, cut=100_000))
    assert "cut short" in weir.fails("run", "-f", f"{server.url}/data.csv", "-e", "out.csv")
    assert not (weir.folder / "out.csv").exists()


@pytest.mark.parametrize("heeds_conditions", [True, False])
def test_a_file_replaced_in_mid_read_is_an_error(weir, web, heeds_conditions):
    def replaced(request):
        if not heeds_conditions:
            del request.headers["if-match"]
        return ranged(request, LARGE.replace(b"row", b"new"), {"etag": '"v2"'})

    server = web(in_turn(cut(file_of(LARGE), 100_000), replaced))
    assert "changed" in weir.fails("run", "-f", f"{server.url}/data.csv", "-e", "out.csv")


def test_a_range_other_than_the_one_asked_for_is_an_error(weir, web):
    span = {"content-range": f"bytes 200000-{len(LARGE) - 1}/{len(LARGE)}"}
    server = web(
        in_turn(cut(file_of(LARGE), 999), lambda _: Reply(206, LARGE[200_000:], TAG | span))
    )
    assert "another range" in weir.fails("run", "-f", f"{server.url}/data.csv")


@pytest.fixture(scope="module")
def wide_parquet():
    padding = [i.to_bytes(4) * 100 for i in range(20_000)]
    out = io.BytesIO()
    table = pa.table({"id": range(20_000), "padding": padding})
    pq.write_table(table, out, row_group_size=5000, compression="none")
    return out.getvalue()


def test_a_parquet_query_fetches_only_its_columns(weir, web, wide_parquet):
    serve = file_of(wide_parquet)
    server = web(in_turn(serve, cut(serve, 3), serve))
    rows = weir.rows("-f", f"{server.url}/t.parquet", "-q", "SELECT sum(id) AS n FROM t")
    assert rows == [{"n": sum(range(20_000))}]
    assert server.bytes_sent < len(wide_parquet) / 10


@pytest.mark.parametrize("has_ranges", [True, False])
def test_parquet_is_fetched_whole_if_ranges_cannot_be_pinned(weir, web, wide_parquet, has_ranges):
    server = web(
        file_of(wide_parquet, {}) if has_ranges else lambda _: Reply(200, wide_parquet, TAG)
    )
    rows = weir.rows("-f", f"{server.url}/t.parquet", "-q", "SELECT sum(id) AS n FROM t")
    assert rows == [{"n": sum(range(20_000))}]
    assert len(server.requests) == 1 + has_ranges


def test_credentials_follow_a_redirect_within_the_server_only(weir, web):
    other = web(file_of(SMALL))
    hops = {"/a.csv": "b.csv", "/b.csv": f"{other.url}/c.csv"}
    home = web(lambda request: Reply(302, b"", {"location": hops[request.path]}))
    secrets = ["--bearer-token", TOKEN, "--headers", "X-Api-Key: a=b", "--headers", "X-Team=x:y"]
    assert weir.rows("-f", f"{home.url}/a.csv", *secrets) == ROWS
    sent = {"authorization": f"Bearer {TOKEN}", "x-api-key": "a=b", "x-team": "x:y"}
    assert [sent.items() <= request.headers.items() for request in home.requests] == [True, True]
    assert not sent.keys() & other.requests[0].headers.keys()


def test_a_password_in_the_url_is_basic_authentication_for_that_server(weir, web):
    other = web(file_of(SMALL))
    home = web(lambda _: Reply(307, b"", {"location": f"{other.url}/b.csv"}))
    assert weir.rows("-f", home.url.replace("//", "//ada:p%40ss@") + "/a.csv") == ROWS
    assert (
        home.requests[0].headers["authorization"]
        == f"Basic {base64.b64encode(b'ada:p@ss').decode()}"
    )
    assert "authorization" not in other.requests[0].headers


@pytest.mark.parametrize("status, header", [(302, "location"), (200, "link")])
def test_a_server_cannot_point_weir_at_a_local_file(weir, web, status, header):
    target = weir.write("private.csv", SMALL).as_uri()
    value = target if header == "location" else f"<{target}>; rel=next"
    server = web(lambda _: Reply(status, b"id\n0\n", {header: value}))
    assert "not an http" in weir.fails("run", "-f", f"{server.url}/a.csv")


def test_redirects_may_neither_circle_nor_drop_tls(weir, web, key_pair):
    circle = web(lambda _: Reply(302, b"", {"location": "/a.csv"}))
    assert "redirects" in weir.fails("run", "-f", f"{circle.url}/a.csv")
    secure = web(lambda _: Reply(302, b"", {"location": f"{circle.url}/a.csv"}), key_pair)
    assert "plain http" in weir.fails("run", "-f", f"{secure.url}/a.csv", "--ca-cert", key_pair[0])


def test_a_refusal_names_the_credentials_and_shows_none(weir, web):
    server = web(lambda r: Reply(403, f"bad {r.headers['authorization']} at {r.target}".encode()))
    url = f"{server.url}/a.csv?X-Amz-Signature=0123abcd4567&sig=c2ln%2Bbm"
    message = weir.fails(
        "run", "-f", url, "--bearer-token", TOKEN, "--verbose", "--report", "r.json"
    )
    assert "403" in message and "--bearer-token" in message
    said = message + (weir.folder / "r.json").read_text()
    assert not [secret for secret in (TOKEN, "0123abcd4567", "c2ln") if secret in said]


def test_a_header_cannot_smuggle_another(weir, web):
    server = web(file_of(SMALL))
    assert "line break" in weir.fails(
        "run", "-f", f"{server.url}/a.csv", "--headers", "A: b\r\nC: d"
    )
    assert not server.requests


def test_link_headers_make_pages_one_table(weir, web):
    other = web(lambda _: json_reply([{"id": 3, "late": True}], link=f"<{first}>; rel=next"))
    links = {
        "1": '<?page=9>; title="a, rel=next"; rel="last", </items?page=2>; rel="next"',
        "2": f'<?page=1>; rel="prev", <{other.url}/more>; REL=next',
    }
    home = web(lambda r: json_reply([{"id": int(r.query["page"])}], link=links[r.query["page"]]))
    first = f"{home.url}/items?page=1"
    rows = weir.rows("-f", first, "--bearer-token", TOKEN)
    assert [(row["id"], row["late"]) for row in rows] == [(1, None), (2, None), (3, True)]
    assert ["authorization" in r.headers for r in home.requests + other.requests] == [
        True,
        True,
        False,
    ]
    assert weir.rows("-f", first, "--no-follow-links") == [{"id": 1}]


@pytest.mark.parametrize("path", ["/meta/next", "meta.next"])
def test_a_path_to_the_next_url_makes_pages_one_table(weir, web, path):
    def answer(request):
        page = int(request.query.get("page", 1))
        rows = [{"id": page}] if page != 2 else []
        return json_reply(
            {"data": rows, "meta": {"next": f"?page={page + 1}" if page < 3 else None}}
        )

    source = ["-f", f"{web(answer).url}/items", "--row-path", "/data"]
    assert weir.rows(*source, "--next-path", path) == [{"id": 1}, {"id": 3}]
    assert "nothing at --next-path /nxt" in weir("run", *source, "--next-path", "/nxt").err
    assert "no URL" in weir.fails("run", *source, "--next-path", "/meta")


def test_a_cursor_is_sent_back_exactly(weir, web):
    cursors = {"": "a+b/c=&é", "a+b/c=&é": 2**70, str(2**70): ""}

    def answer(request):
        assert (request.query["limit"], request.headers["x-api-key"]) == ("1", TOKEN)
        after = request.query["after"]
        return json_reply({"items": [{"seen": f"<{after}>"}], "next": cursors[after]})

    weir.write(
        "api.yaml",
        f"""
        sources:
          items:
            url: {web(answer).url}/items?after=&limit=1
            headers: {{X-Api-Key: "${{KEY}}"}}
            row_path: /items
            cursor_path: /next
            cursor_param: after
        sinks: {{out: out.csv}}
        """,
    )
    weir("run", "api.yaml", env={"KEY": TOKEN})
    assert (weir.folder / "out.csv").read_text().split() == ["seen", *(f"<{c}>" for c in cursors)]


def test_a_page_that_fails_fails_the_run(weir, web):
    server = web(in_turn(lambda _: json_reply(ROWS, link="</2>; rel=next"), lambda _: Reply(404)))
    assert "404" in weir.fails("run", "-f", f"{server.url}/1", "-e", "out.csv")
    assert not (weir.folder / "out.csv").exists()


def test_a_sink_posts_once_and_only_after_success(weir, web):
    server = web(in_turn(lambda _: Reply(503), lambda _: Reply(204), lambda _: Reply(500)))
    sink = ["-e", f"{server.url}/hook", "-t", "csv", "--content-type", "text/csv"]
    weir.fails("run", "-f", weir.write("bad.csv", LARGE + b"1,2,3\n"), *sink)
    assert not server.requests
    weir("run", "-f", weir.write("good.csv", LARGE), *sink)
    assert "500" in weir.fails("run", "-f", "good.csv", *sink)
    posted = [(r.method, r.headers["content-type"], r.body) for r in server.requests]
    assert posted == [("POST", "text/csv", LARGE)] * 3


def test_a_post_whose_answer_is_lost_is_not_repeated_and_the_doubt_is_told(weir, web):
    server = web(lambda _: None)
    message = weir.fails("run", "-f", weir.write("in.csv", SMALL), "-e", f"{server.url}/hook.csv")
    assert "may have been published" in message and len(server.requests) == 1
