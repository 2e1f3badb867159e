"""Rows that weir or the server refuses, and loads that are cut short."""

import json
import os
import random
import signal
import subprocess
import time

import pytest


def skip_bad(weir, database, name, *flags):
    flags = ("--file", name, "--on-error", "skip", "--error-log", "bad.jsonl", *flags)
    weir("import", database.url, "--table", "t", *flags, code=1)
    return [json.loads(line) for line in (weir.folder / "bad.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("mode", ["append", "upsert"])
def test_exactly_the_bad_rows_are_left_out_and_each_is_reported(weir, database, mode):
    database.sql("""
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1);
        CREATE TABLE t (id int PRIMARY KEY, code int UNIQUE, qty int NOT NULL CHECK (qty > 0),
            tag varchar(3), parent int, FOREIGN KEY (parent) REFERENCES parent (id))""")
    faults = [
        {"code": 0},
        {"qty": -1},
        {"qty": ""},
        {"qty": "x"},
        {"tag": "four"},
        {"parent": 2},
        {"id": ""},
    ]
    chance = random.Random(4)
    bad = {
        row: chance.choice(faults[: 6 + (mode == "upsert")])
        for row in [*chance.sample(range(1, 3000), 40), 7, 8, 9, 2999]
    }
    rows = [
        {"id": i, "code": i, "qty": 1, "tag": "äöü", "parent": 1} | bad.get(i, {})
        for i in range(3000)
    ]
    lines = [",".join(map(str, row)) for row in [rows[0], *(row.values() for row in rows)]]
    weir.write("in.csv", "\n".join(lines))

    log = skip_bad(weir, database, "in.csv", "--mode", mode)
    assert sorted((entry["row"], entry["line"]) for entry in log) == [
        (i + 1, i + 2) for i in sorted(bad)
    ]
    for entry in log:
        [column] = bad[entry["row"] - 1]
        assert entry["message"] and str(entry["record"]["code"]) == str(
            rows[entry["row"] - 1]["code"]
        )
        assert entry["column"] in (column, None)
        assert (
            entry["column"] or column in ("parent", "code") or bad[entry["row"] - 1] == {"qty": -1}
        )
    loaded = database.sql("SELECT id FROM t ORDER BY id")
    assert loaded == [(str(i),) for i in range(3000) if i not in bad]


def test_of_two_rows_with_one_key_the_later_is_bad_unless_the_earlier_is(weir, database):
    database.sql("""
        CREATE TABLE parent (id int PRIMARY KEY); INSERT INTO parent VALUES (1), (2);
        CREATE TABLE t (id int PRIMARY KEY, p int, FOREIGN KEY (p) REFERENCES parent (id))""")
    weir.write("in.csv", "id,p\n1,1\n1,2\n2,9\n2,2\n")
    log = skip_bad(weir, database, "in.csv")
    assert [(entry["row"], entry["column"]) for entry in log][0] == (2, "id")
    assert [entry["row"] for entry in log] == [2, 3]
    assert database.sql("SELECT * FROM t ORDER BY id") == [("1", "1"), ("2", "2")]


def test_by_default_the_first_bad_row_rolls_everything_back(weir, database):
    database.sql("CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL)")
    weir.write("in.csv", "id,v\n1,1\n2,1\n1,1\n3,\n")
    flags = ("--table", "t", "--file", "in.csv")
    assert "line 4" in weir.fails("import", database.url, *flags)
    weir.fails("import", database.url, *flags, "--on-error", "skip", "--max-errors", "1")
    assert database.value("SELECT count(*) FROM t") == "0"


def test_values_that_the_server_would_adjust_are_bad_rows(weir, database):
    moment = "datetime(2)" if database.kind in ("mysql", "mariadb") else "timestamp(2)"
    database.sql(f"CREATE TABLE t (n smallint, d decimal(5,2), s varchar(3), at {moment})")
    bad = [
        ("n", "40000"),
        ("n", "1.5"),
        ("d", "1.005"),
        ("d", "1000"),
        ("s", "abc "),
        ("at", "2024-01-01 00:00:00.0001"),
    ]
    if database.kind != "sqlite":
        bad.append(("at", "2024-01-01 00:00:00.125"))
    rows = [
        [f'"{value}"' if name == column else "" for name in ("n", "d", "s", "at")]
        for column, value in bad
    ]
    weir.write("in.csv", "n,d,s,at\n1,1.50,1.5,2024-01-01\n" + "\n".join(map(",".join, rows)))
    log = sorted(skip_bad(weir, database, "in.csv"), key=lambda entry: entry["row"])
    assert [entry["column"] for entry in log] == [column for column, _ in bad]
    assert database.sql("SELECT n, s FROM t") == [("1", "1.5")]


def test_a_nul_byte_is_a_bad_row_in_postgresql_and_kept_elsewhere(weir, database):
    database.sql("CREATE TABLE t (s text)")
    weir.write("in.jsonl", '{"s": "a\\u0000b"}\n{"s": "c"}\n')
    if database.kind == "postgresql":
        assert "NUL" in skip_bad(weir, database, "in.jsonl")[0]["message"]
        assert database.sql("SELECT s FROM t") == [("c",)]
    else:
        weir("import", database.url, "--table", "t", "--file", "in.jsonl")
        assert database.sql("SELECT hex(s) FROM t ORDER BY 1") == [("610062",), ("63",)]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def loading_sessions(database):
    """The sessions that have written rows and not committed them."""
    if database.kind == "sqlite":
        return os.path.exists(database.name + "-journal")
    if database.kind == "postgresql":
        return database.sql("SELECT pid FROM pg_stat_activity WHERE backend_xid IS NOT NULL")
    time.sleep(0.1)  # The view is refreshed only when it was left alone for this long.
    return database.sql(
        "SELECT trx_mysql_thread_id FROM information_schema.innodb_trx WHERE trx_rows_modified > 0"
    )


def start_replacing(weir, database):
    """A load that has emptied the table and then waits for more input."""
    database.sql("CREATE TABLE t (id int, s text); INSERT INTO t VALUES (0, 'old')")
    flags = ("--table", "t", "--file", "-", "--mode", "replace", "--yes")
    process = weir.start("import", database.url, *flags)
    process.stdin.write(b"id,s\n" + (b"1," + b"x" * 100 + b"\n") * 5000)
    process.stdin.flush()
    wait_until(lambda: loading_sessions(database))
    return process


@pytest.mark.parametrize(("sent", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143)])
def test_a_signal_rolls_the_load_back(weir, database, sent, code):
    with start_replacing(weir, database) as process:
        process.send_signal(sent)
        assert process.wait(30) == code
    assert database.sql("SELECT * FROM t") == [("0", "old")]


def test_a_dropped_connection_loads_nothing(weir, database_server):
    database = database_server
    with start_replacing(weir, database) as process:
        [(session,)] = loading_sessions(database)
        postgresql = database.kind == "postgresql"
        database.sql(f"SELECT pg_terminate_backend({session})" if postgresql else f"KILL {session}")
        process.communicate(b"2,y\n", 60)
        assert process.returncode == 2
    assert database.sql("SELECT * FROM t") == [("0", "old")]


def test_a_deadlock_in_mid_load_is_no_bad_row_and_loads_nothing(weir, database_server):
    """The other session has done more, and waits longer before it looks, so the load loses."""
    database = database_server
    database.sql("CREATE TABLE t (id int PRIMARY KEY)")
    weir.write("in.csv", "id\n1\n2\n")
    patience = "SET deadlock_timeout = '1h';" if database.kind == "postgresql" else ""
    many = ",".join(f"({i})" for i in range(2, 100))
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(database.command(), **pipes) as other:
        other.stdin.write(f"{patience} BEGIN;\nINSERT INTO t VALUES {many};\n".encode())
        other.stdin.flush()
        wait_until(lambda: loading_sessions(database))
        if patience:
            database.sql("ALTER DATABASE test SET deadlock_timeout = '2s'")
        with weir.start(
            "import", database.url, "--table", "t", "--file", "in.csv", "--on-error", "skip"
        ) as load:
            wait_until(lambda: len(loading_sessions(database)) == 2)
            other.stdin.write(b"INSERT INTO t VALUES (1);\n")
            other.stdin.flush()
            message = load.communicate(timeout=60)[1]
    assert (load.returncode, b"deadlock" in message.lower()) == (2, True)
    assert database.value("SELECT count(*) FROM t") == "0"


def test_a_held_lock_times_out_or_is_interrupted(weir, database):
    database.sql("CREATE TABLE t (id int PRIMARY KEY)")
    weir.write("in.csv", "id\n1\n")
    load = ("import", database.url, "--table", "t", "--file", "in.csv")
    with subprocess.Popen(
        database.command(), stdin=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as holder:
        holder.stdin.write(b"BEGIN;\nINSERT INTO t VALUES (1);\n")
        holder.stdin.flush()
        wait_until(lambda: loading_sessions(database))
        assert "--lock-timeout" in weir.fails(
            *load, "--lock-timeout", "200ms", "--on-error", "skip"
        )
        assert (
            "time"
            in weir(*load, "--lock-timeout", "0", "--timeout", "500ms", code=2, timeout=30).err
        )
    wait_until(lambda: not loading_sessions(database))
    assert database.value("SELECT count(*) FROM t") == "0"


def test_an_interrupted_query_stops_on_the_server_too(weir, database_server):
    database = database_server
    postgresql = database.kind == "postgresql"
    sleep = "SELECT pg_sleep(600)" if postgresql else "SELECT sleep(600)"
    sessions = (
        "pg_stat_activity WHERE wait_event = 'PgSleep'"
        if postgresql
        else "information_schema.processlist WHERE state = 'User sleep'"
    )
    with weir.start("db", "query", sleep, "--db", database.url) as process:
        wait_until(lambda: database.sql(f"SELECT 1 FROM {sessions}"))
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130
    wait_until(lambda: not database.sql(f"SELECT 1 FROM {sessions}"))
