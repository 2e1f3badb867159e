"""`weir run` between files: whole-input types, bad rows, atomic output, pipes and signals."""

import csv
import gzip
import io
import json
import os
import random
import resource
import signal
import subprocess
import time
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

MANY = 500_000


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("source", ["file", "pipe", "gzip"])
def test_a_late_fraction_widens_the_column(weir, source):
    text = "qty\n" + "3\n" * MANY + "2.75\n"
    weir.write("a.csv", text)
    weir.write("a.csv.gz", gzip.compress(text.encode(), 1))
    name = {"file": "a.csv", "pipe": "-", "gzip": "a.csv.gz"}[source]
    weir("run", "-f", name, "-e", "a.parquet", stdin=text if name == "-" else "")
    column = pq.read_table(weir.folder / "a.parquet")["qty"]
    assert str(column.type) == "double"
    assert column.to_pylist() == [3.0] * MANY + [2.75]


def test_standard_output_is_held_until_the_types_are_settled(weir):
    out = weir("run", "-f", "-", "-t", "jsonl", stdin="n\n" + "5\n" * MANY + "x\n").out
    assert out == '{"n":"5"}\n' * MANY + '{"n":"x"}\n'


def test_standard_output_that_is_a_file_is_written_once(weir):
    weir.write("a.csv", "n\n" + "5\n" * MANY + "18446744073709551615\n")
    with (weir.folder / "out").open("wb") as out:
        process = weir.start("run", "-f", "a.csv", "-t", "jsonl", stdout=out)
        assert process.communicate()[1] == b"" and process.returncode == 0
    assert (weir.folder / "out").read_text() == '{"n":5}\n' * MANY + '{"n":18446744073709551615}\n'


def test_a_late_json_key_is_a_column(weir):
    weir.write("a.jsonl", '{"id":1}\n' * MANY + '{"id":2,"tip":4}\n')
    assert weir("run", "-f", "a.jsonl").out == "id,tip\n" + "1,\n" * MANY + "2,4\n"


def test_a_restart_reports_each_bad_row_once(weir):
    weir.write("a.csv", "a,b\n1,1\n1,2,3\n" + "1,1\n" * MANY + "1,x\n")
    log = ["--on-error", "skip", "--error-log", "bad.jsonl", "--report", "r.json"]
    weir("run", "-f", "a.csv", "-e", "a.jsonl", *log, code=1)
    assert [entry["line"] for entry in lines(weir.folder / "bad.jsonl")] == [3]
    report = json.loads((weir.folder / "r.json").read_text())
    figures = [report[key] for key in ("status", "rows_read", "rows_written", "rows_rejected")]
    assert figures == ["rows_skipped", MANY + 3, MANY + 2, 1]


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_rows_keep_their_order_wherever_chunks_end(weir, threads):
    chance = random.Random(threads)
    pieces = ["é", "名", "😀", '"', ",", "\n", "\r\n", "ab"]
    rows = [[str(n), "x" + "".join(chance.choices(pieces, k=n % 9))] for n in range(300)]
    text = io.StringIO()
    csv.writer(text).writerows([["id", "s"], *rows])
    weir.write("a.csv", text.getvalue())
    for size in (1, 2, 3, 7, 64, 100):
        found = weir.rows("-f", "a.csv", "--chunk-size", size, "--threads", threads)
        assert [[str(row["id"]), row["s"]] for row in found] == rows


def test_a_record_longer_than_a_chunk_is_whole_and_one_past_the_limit_is_refused(weir):
    weir.write("a.csv", 'id,s\n1,"' + "x\n" * 1_000_000 + '"\n2,y\n')
    assert [len(row["s"]) for row in weir.rows("-f", "a.csv")] == [2_000_000, 1]
    message = weir.fails("run", "-f", "a.csv", "--max-record-size", "1MB")
    assert "line 2" in message and "--max-record-size" in message


def test_a_malformed_row_names_its_line_and_leaves_the_output_untouched(weir):
    weir.write("a.csv", "a,b\n" + "1,2\n" * 200_000 + "1,2,3\n" + "1,2\n" * 99_000 + "1,2,3\n")
    old = weir.write("out.jsonl", "old")
    message = weir.fails("run", "-f", "a.csv", "-e", "out.jsonl", "--report", "r.json")
    assert "a.csv: line 200002" in message and "--on-error" in message
    assert old.read_text() == "old"
    assert sorted(os.listdir(weir.folder)) == ["a.csv", "out.jsonl", "r.json"]
    report = json.loads((weir.folder / "r.json").read_text())
    assert (report["status"], report["rows_written"]) == ("failed", 0)
    assert "line 200002" in report["error"]


def test_rejected_rows_can_be_mended_and_loaded(weir):
    weir.write("a.csv", "id,n\n1,5\n2,five\n3,6\n")
    skipping = ["--column", "n:int32", "--on-error", "skip", "--error-log", "bad.jsonl"]
    assert weir.rows("-f", "a.csv", *skipping, code=1) == [{"id": 1, "n": 5}, {"id": 3, "n": 6}]
    log = weir.folder / "bad.jsonl"
    [entry] = lines(log)
    assert [entry[key] for key in ("source", "row", "line", "column")] == ["a.csv", 2, 3, "n"]
    assert log.stat().st_mode & 0o077 == 0
    log.write_text(log.read_text().replace('"five"', '"5"'))
    declared = ["--column", "id:int64", "--column", "n:int32"]
    assert weir.rows("-f", log, "--row-path", "/record", *declared) == [{"id": 2, "n": 5}]


def test_too_many_bad_rows_fail_the_run(weir):
    weir.write("a.csv", "a,b\n" + "1,2\n" * 20 + "1,2,3\n" * 3)
    skipping = ["run", "-f", "a.csv", "-e", "o.csv", "--on-error", "skip", "--max-errors"]
    assert "--max-errors" in weir.fails(*skipping, 2)
    assert not (weir.folder / "o.csv").exists()
    weir(*skipping, 3, code=1)


def test_a_text_copy_keeps_cells_as_typed_while_another_sink_gets_types(weir):
    text = 'n,day,s\n1.50,31.01.2024,""\n2.0,01.02.2024,\n'
    weir.write("a.csv", text)
    weir("run", "-f", "a.csv", "-e", "b.csv", "-e", "b.jsonl")
    assert (weir.folder / "b.csv").read_text() == text
    assert lines(weir.folder / "b.jsonl")[0] == {"n": 1.5, "day": "2024-01-31", "s": ""}


def test_every_digit_of_a_long_decimal_is_kept(weir):
    weir.write("a.csv", "amt\n91234567890123456.789\n")
    for declared in ([], ["--column", "amt:decimal(20,3)"]):
        found = weir.rows("-f", "a.csv", *declared, exact=True)
        assert found == [{"amt": Decimal("91234567890123456.789")}]


def test_a_misspelt_declared_column_is_named(weir):
    weir.write("a.csv", "amount\n1\n")
    assert "did you mean 'amount'" in weir.fails("run", "-f", "a.csv", "--column", "amuont:int8")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-8-sig"])
def test_the_encoding_is_found_even_far_into_the_file(weir, encoding):
    weir.write("a.csv", ("ville;n\n" + "Paris;1\n" * 100_000 + "Orléans €;1\n").encode(encoding))
    assert weir("run", "-f", "a.csv").out.endswith("Paris,1\nOrléans €,1\n")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1251", "Москва является столицей России"), ("cp932", "東京は日本の首都です")],
)
def test_other_scripts_are_detected(weir, encoding, word):
    weir.write("a.csv", ("id,name\n" + f"1,{word}\n" * 20).encode(encoding))
    assert weir.rows("-f", "a.csv")[0]["name"] == word


def test_a_broken_byte_in_utf8_is_a_bad_row(weir):
    weir.write("a.csv", "id,s\n1,café\n2,thé\n".encode() + b"3,caf\xe9\n")
    message = weir.fails("run", "-f", "a.csv")
    assert "line 4, column s" in message and "--encoding" in message


def test_a_limit_reads_no_further(weir):
    weir.write("a.csv", "a,b\n1,2\n3,4\n" + "5,6\n" * 20 + "5,6,7\n")
    assert weir.rows("-f", "a.csv", "-l", 2) == [{"a": 1, "b": 2}, {"a": 3, "b": 4}]


def test_a_replaced_file_keeps_its_permissions_and_its_link(weir):
    weir.write("a.csv", "a\n1\n")
    weir.write("real.csv", "old").chmod(0o640)
    (weir.folder / "link.csv").symlink_to("real.csv")
    weir("run", "-f", "a.csv", "-e", "link.csv")
    assert (weir.folder / "link.csv").is_symlink()
    assert (weir.folder / "real.csv").read_text() == "a\n1\n"
    assert (weir.folder / "real.csv").stat().st_mode & 0o777 == 0o640


def test_a_file_size_limit_fails_cleanly(weir):
    weir.write("a.csv", "a\n" + "1\n" * MANY)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "too large" in weir.fails("run", "-f", "a.csv", "-e", "b.jsonl", preexec_fn=limit)
    assert os.listdir(weir.folder) == ["a.csv"]


def test_a_closed_pipe_is_quiet(weir):
    weir.write("a.csv", "a\n" + "1\n" * 2_000_000)
    with weir.start("run", "-f", "a.csv") as process:
        assert process.stdout.readline() == b"a\n"
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


def test_a_pipe_that_pauses_is_passed_on_and_a_later_surprise_names_the_option(weir):
    with weir.start("run", "-f", "-", "-t", "jsonl") as process:
        process.stdin.write(b"id,n\n1,1\n2,2\n")
        process.stdin.flush()
        assert process.stdout.readline() == b'{"id":1,"n":1}\n'
        process.stdin.write(b"3,x\n")
        process.stdin.flush()
        message = process.stderr.read().decode()
    assert process.returncode == 2
    assert "line 4" in message and "--column n:" in message


def wait_until_reading(process):
    """Returns once the process has taken more from its pipe than the pipe can hold."""
    process.stdin.write(b"a,b\n" + b"1,2\n" * 400_000)
    process.stdin.flush()


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_rolls_back(weir, number, code):
    with weir.start("run", "-f", "-", "-e", "o.csv", "--report", "r.json") as process:
        wait_until_reading(process)
        process.send_signal(number)
        assert process.wait(30) == code
    assert os.listdir(weir.folder) == ["r.json"]
    assert json.loads((weir.folder / "r.json").read_text())["status"] == "interrupted"


def test_a_killed_run_leaves_nothing(weir):
    with weir.start("run", "-f", "-", "-e", "deep/o.csv") as process:
        wait_until_reading(process)
        process.kill()
    assert os.listdir(weir.folder) == []


def test_a_timeout_fails_the_run(weir):
    with weir.start("run", "-f", "-", "-e", "o.csv", "--timeout", "200ms") as process:
        assert process.wait(30) == 2
        assert b"--timeout" in process.stderr.read()


def test_a_file_that_changes_while_it_is_read_fails(weir):
    source = weir.write("a.csv", "a,b\n" + "1,2\n" * 10_000_000)
    with weir.start("run", "-f", "a.csv", stdin=subprocess.DEVNULL) as process:
        process.stdout.readline()
        time.sleep(0.01)
        with source.open("a") as file:
            file.write("3,4\n")
        message = process.communicate()[1].decode()
    assert process.returncode == 2 and "changed while it was being read" in message


def test_an_option_that_the_detected_format_lacks_is_not_ignored_silently(weir):
    done = weir("run", "-f", "-", "--range", "A1:A2", stdin="a,b\n1,2\n")
    assert "range does not apply" in done.err
