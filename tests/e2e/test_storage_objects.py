"""What S3, Google Cloud Storage and Azure Blob Storage must all do."""

import io
import re
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from services.web import Reply, send

pytest_plugins = ["services.web", "services.minio", "services.gcs", "services.azurite"]

SMALL = b"id,name\n1,Ada\n2,Bo\n"
MEDIUM = b"id,name\n" + b"".join(b"%d,row %d\n" % (i, i) for i in range(40_000))


@pytest.fixture(params=["s3", "gcs", "azure"])
def store(request, weir):
    chosen = request.getfixturevalue(request.param)
    weir.env |= chosen.env()
    return chosen


@pytest.fixture
def meddle(weir, web, store):
    """Puts handler(request, pass_on) between weir and the store."""

    def start(handler):
        front = web(lambda request: handler(request, lambda: send(store.endpoint, request)))
        weir.env |= store.env(front.url)
        return front

    return start


@pytest.fixture(scope="module")
def large():
    """More than one round of parts, and no multiple of any part's size."""
    return b"id,text\n" + b"".join(b"%d,%s\n" % (i, b"x%07d" % i * 125) for i in range(36_000))


def is_part(request):
    return request.method == "PUT" and request.query.get("comp") != "blocklist"


def assert_nothing_left(store, key):
    # Azure has no call that drops uncommitted blocks.
    assert not hasattr(store, "unfinished") or store.unfinished(key) == []


def test_keys_are_taken_as_they_stand(weir, store):
    keys = ["a b/c+d é.csv", "a b/100%25 ü&=;'#.csv", "a b/q?x=1.csv"]
    weir.write("in.csv", SMALL)
    for key in keys:
        weir("run", "-f", "in.csv", "-e", f"{store.root}/{key}")
        assert store.get(key) == SMALL
        assert weir("run", "-f", f"{store.root}/{key}").stdout == SMALL
    rows = weir.rows("-f", f"{store.root}/a b/", "-c", "t", "-q", "SELECT DISTINCT _file FROM t")
    assert sorted(row["_file"] for row in rows) == sorted(f"{store.root}/{key}" for key in keys)


@pytest.mark.parametrize("suffix", ["parquet", "jsonl.gz", "avro", "arrow", "xlsx"])
def test_formats_go_both_ways(weir, s3, suffix):
    weir.env |= s3.env()
    weir("run", "-f", weir.write("in.csv", SMALL), "-e", f"{s3.root}/out.{suffix}")
    assert s3.get(f"out.{suffix}") != SMALL
    assert weir("run", "-f", f"{s3.root}/out.{suffix}").stdout == SMALL


def test_folders_and_globs_choose_their_files(weir, store):
    for number, key in enumerate(["d/a.csv", "d/b.csv", "d/sub/c.csv", "d2/e.csv"]):
        store.put(key, b"n\n%d\n" % number)
    store.put("d/_SUCCESS", b"")

    def numbers(path):
        return [row["n"] for row in weir.rows("-f", store.root + path)]

    assert numbers("/d") == numbers("/d/") == numbers("/d/**/*.csv") == [0, 1, 2]
    assert numbers("/d/*.csv") == [0, 1]
    assert numbers("/d*/[be].csv") == [1, 3]
    assert numbers("") == [0, 1, 2, 3]
    assert "no file matches" in weir.fails("run", "-f", f"{store.root}/d/*.json")
    assert "not found" in weir.fails("run", "-f", f"{store.root}/d/z.csv")
    assert "cannot list" in weir.fails("run", "-f", f"{store.root}x/*.csv")


@pytest.mark.parametrize("store", ["s3", "gcs"], indirect=True)
def test_more_than_a_thousand_keys_are_listed(weir, store):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda i: store.put(f"many/{i:04} +é.csv", b"n\n%d\n" % i), range(1005)))
    assert [row["n"] for row in weir.rows("-f", f"{store.root}/many/*.csv")] == list(range(1005))


@pytest.mark.parametrize("store", ["azure"], indirect=True)
def test_azure_listings_are_paged(weir, store, meddle):
    def shorten_pages(request, _):
        request.target += "&maxresults=2" if request.query.get("comp") == "list" else ""
        return store.send(request)

    for i in range(5):
        store.put(f"many/{i} +é.csv", b"n\n%d\n" % i)
    front = meddle(shorten_pages)
    assert [row["n"] for row in weir.rows("-f", f"{store.root}/many/")] == list(range(5))
    assert sum("marker" in request.query for request in front.requests) == 2


def test_an_empty_object_is_written_and_read(weir, store):
    weir("run", "-f", weir.write("in.csv", "id\n"), "-e", f"{store.root}/none.jsonl")
    assert store.get("none.jsonl") == b""
    store.put("some.jsonl", b'{"id":1}\n')
    assert weir.rows("-f", f"{store.root}/*.jsonl") == [{"id": 1}]
    assert weir.rows("-f", f"{store.root}/none.jsonl") == []


def test_a_large_object_arrives_whole_through_503s_and_lost_replies(weir, store, meddle, large):
    seen = set()

    def falter(request, pass_on):
        kind = (request.method, request.query.get("comp"), "uploadId" in request.query)
        if kind not in seen:
            seen.add(kind)
            return Reply(503)
        if is_part(request) and "lost" not in seen:
            seen.add("lost")
            pass_on()
            return None
        return pass_on()

    meddle(falter)
    weir("run", "-f", weir.write("in.csv", large), "-e", f"{store.root}/out.csv")
    assert store.get("out.csv") == large
    assert "lost" in seen


def test_gcs_sends_again_what_the_server_did_not_keep(weir, gcs):
    gcs.most_kept = 256 * 1024
    weir("run", "-f", weir.write("in.csv", MEDIUM), "-e", "gs://lake/out.csv", env=gcs.env())
    assert gcs.get("out.csv") == MEDIUM


def test_s3_commit_is_not_trusted_for_its_status_alone(weir, web, s3):
    def fail_late(request):
        if request.method == "POST" and "uploadId" in request.query:
            return Reply(200, b"  <Error><Code>InternalError</Code></Error>")
        return send(s3.endpoint, request)

    sink = ["-e", f"{s3.root}/out.csv", "--http-retries", 1]
    env = s3.env(web(fail_late).url)
    assert "InternalError" in weir.fails("run", "-f", weir.write("in.csv", SMALL), *sink, env=env)
    assert_nothing_left(s3, "out.csv")


def test_a_failed_run_leaves_the_old_object_and_no_upload(weir, store, meddle, large):
    store.put("out.csv", SMALL)
    front = meddle(lambda _, pass_on: pass_on())
    source = weir.write("in.csv", large + large[:9_000_000] + b",2,3\n")
    weir.fails("run", "-f", source, "-e", f"{store.root}/out.csv")
    assert any(map(is_part, front.requests))
    assert (store.names(), store.get("out.csv")) == (["out.csv"], SMALL)
    assert_nothing_left(store, "out.csv")


def test_an_interrupted_upload_leaves_nothing(weir, store, meddle):
    sending, over = threading.Event(), threading.Event()

    def stall(request, pass_on):
        if not is_part(request):
            return pass_on()
        sending.set()
        over.wait(60)

    meddle(stall)
    with weir.start(
        "run", "-f", weir.write("in.csv", MEDIUM), "-e", f"{store.root}/o.csv"
    ) as process:
        assert sending.wait(60)
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 143
    over.set()
    assert store.names() == []
    assert_nothing_left(store, "o.csv")


@pytest.mark.parametrize("replaced", [False, True])
def test_a_cut_download_resumes_only_from_the_same_version(weir, store, meddle, replaced):
    def cut_first(request, pass_on):
        reply = pass_on()
        if len(front.requests) == 1:
            reply.cut = 100_000
            if replaced:
                store.put("in.csv", MEDIUM.replace(b"row", b"new"))
        return reply

    store.put("in.csv", MEDIUM)
    front = meddle(cut_first)
    if replaced:
        assert "changed" in weir.fails("run", "-f", f"{store.root}/in.csv")
    else:
        assert weir("run", "-f", f"{store.root}/in.csv").stdout == MEDIUM


def test_parquet_is_read_by_ranges_of_one_version(weir, store, meddle):
    def parquet(first):
        out = io.BytesIO()
        columns = {"id": range(first, first + 999), "text": [f"{i:4000}" for i in range(999)]}
        pq.write_table(pa.table(columns), out, compression="none")
        return out.getvalue()

    def replace_after_first(_, pass_on):
        reply = pass_on()
        store.put("t.parquet", parquet(1))
        return reply

    store.put("t.parquet", parquet(0))
    query = ["-f", f"{store.root}/t.parquet", "-q", "SELECT sum(id) AS n FROM t"]
    front = meddle(lambda _, pass_on: pass_on())
    assert weir.rows(*query) == [{"n": sum(range(999))}]
    assert front.bytes_sent < len(parquet(0)) / 10
    meddle(replace_after_first)
    assert "changed" in weir.fails("run", *query)


def partitioned(weir, store, rows, *options, **more):
    source = weir.write("in.csv", "day,n\n" + rows)
    sink = ["-e", f"{store.root}/t/", "-t", "parquet", "--partition-by", "day"]
    return weir("run", "-f", source, *sink, *options, **more)


def test_partitions_are_written_replaced_and_read_back(weir, store):
    partitioned(weir, store, "mon,1\ntue,2\nmon,3\n")
    assert "existing" in partitioned(weir, store, "wed,9\n", code=2).err
    partitioned(weir, store, "tue,4\n", "--existing", "replace_partitions")
    success, monday, tuesday = store.names()
    assert success == "t/_SUCCESS" and re.fullmatch(r"t/day=tue/.*\.parquet", tuesday)
    assert pq.read_table(io.BytesIO(store.get(monday)))["n"].to_pylist() == [1, 3]
    rows = weir.rows("-f", f"{store.root}/t")
    assert [(row["day"], row["n"]) for row in rows] == [("mon", 1), ("mon", 3), ("tue", 4)]


def test_a_part_never_overwrites_an_object_that_appeared_meanwhile(weir, store, meddle):
    def get_there_first(request, pass_on):
        if is_part(request) and request.body:
            path = request.query.get("name") or request.path.replace("%3D", "=")
            store.put(path[path.index("t/day=") :], b"theirs")
        return pass_on()

    meddle(get_there_first)
    assert "already exists" in partitioned(weir, store, "mon,1\n", code=2).err
    assert [store.get(name) for name in store.names()] == [b"theirs"]


def test_an_incremental_source_loads_only_new_objects(weir, store):
    source = f'{{url: "{store.root}/in/*.csv", incremental: true}}'
    weir.write("load.yaml", f'sources: {{t: {source}}}\nsinks: {{out: "out/${{run_id}}.csv"}}')
    for number in (2, 1):
        store.put(f"in/{number}.csv", b"n\n%d\n" % number)
        weir("run", "load.yaml")
    weir("run", "load.yaml")
    assert sorted(path.read_text() for path in weir.folder.glob("out/*.csv")) == [
        "n\n1\n",
        "n\n2\n",
    ]


def test_a_403_says_which_credentials_were_used_and_hides_them(weir, store, meddle):
    meddle(lambda request, _: Reply(403, f"not {' or '.join(store.secrets)}".encode()))
    message = weir.fails("run", "-f", f"{store.root}/in.csv", "--verbose")
    origin = "AWS_ACCESS_KEY_ID|service account loader@|AZURE_STORAGE_CONNECTION_STRING"
    assert re.search(f"403.*weir used.*({origin})", message)
    assert not [secret for secret in store.secrets if secret in message]


def test_a_server_that_is_no_store_gives_an_error_not_an_empty_folder(weir, store, meddle):
    meddle(lambda *_: Reply(200, b"<html><body>Please log in</body></html>"))
    assert "cannot list" in weir.fails("run", "-f", f"{store.root}/in/")


def test_a_large_object_needs_no_temporary_copy_even_when_a_late_row_widens_a_type(weir, s3, large):
    s3.put("in.csv", large + large.partition(b"\n")[2] + b"2.75,late\n")
    env = s3.env() | {"TMPDIR": str(weir.folder / "absent")}
    weir("run", "-f", f"{s3.root}/in.csv", "-e", "out.parquet", env=env)
    ids = pq.read_table(weir.folder / "out.parquet", columns=["id"])["id"].to_pylist()
    assert ids == [*range(36_000), *range(36_000), 2.75]
