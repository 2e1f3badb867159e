"""Passwords, TLS and time-outs."""

import socket
import struct
import threading

import pytest
from services.database import PASSWORD
from services.process import certificate


def ask(weir, url, *flags, sql="SELECT 1 AS n", **options):
    return weir("db", "query", sql, "--db", url, "-O", "csv", *flags, **options)


def is_encrypted(weir, database, *flags, url=None):
    if database.kind == "postgresql":
        sql = "SELECT version FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
    else:
        sql = "SHOW SESSION STATUS LIKE 'Ssl_version'"
    return "TLS" in ask(weir, url or database.url, *flags, sql=sql).out


def test_each_tls_mode_does_what_it_says(weir, database_server):
    database = database_server
    own = ("--ca-cert", database.certificate)
    stranger = ("--ca-cert", certificate(weir.folder)[0])
    assert not is_encrypted(weir, database, "--tls", "disable")
    assert is_encrypted(weir, database, "--tls", "require")
    assert is_encrypted(weir, database, url=database.url + "?sslmode=require")
    for mode in ("verify-ca", "verify-full"):
        assert is_encrypted(weir, database, "--tls", mode, *own)
        assert "--ca-cert" in ask(weir, database.url, "--tls", mode, code=2).err
        assert "--ca-cert" in ask(weir, database.url, "--tls", mode, *stranger, code=2).err


def test_this_host_gets_tls_only_when_the_server_insists(weir, mariadb):
    assert not is_encrypted(weir, mariadb)
    mariadb.sql(f"CREATE OR REPLACE USER wary@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' REQUIRE SSL")
    mariadb.sql("GRANT SELECT ON test.* TO wary@'127.0.0.1'")
    assert is_encrypted(weir, mariadb, url=mariadb.url.replace("//test:", "//wary:"))


def test_another_host_must_prove_its_name(weir, database_server):
    """127.1 reaches the test's server too, but is not spelt as this host."""
    database = database_server
    url = misnamed = database.url.replace("127.0.0.1", "127.1")
    if database.kind == "postgresql":
        misnamed = database.url.replace("127.0.0.1", "other.test") + "?hostaddr=127.0.0.1"
    own = ("--ca-cert", database.certificate)
    assert "--tls" in ask(weir, url, code=2).err
    assert "--tls" in ask(weir, misnamed, *own, code=2).err
    assert is_encrypted(weir, database, "--tls", "verify-ca", *own, url=misnamed)
    assert not is_encrypted(weir, database, url=url + "?sslmode=disable")


def test_passwords_come_from_the_clients_usual_places_and_are_never_shown(weir, database_server):
    database = database_server
    bare = database.url.replace(f":{PASSWORD}", "")
    done = ask(weir, database.url.replace(PASSWORD, "wr%40ng-one"), "--verbose", code=2)
    assert "ng-one" not in done.err
    ask(weir, bare, code=2)
    variable = "PGPASSWORD" if database.kind == "postgresql" else "MYSQL_PWD"
    assert ask(weir, bare, env={variable: PASSWORD}).out == "n\n1\n"
    weir.write(".pgpass", f"127.0.0.1:{database.port}:*:*:{PASSWORD}\n").chmod(0o600)
    weir.write(".my.cnf", f"[client]\npassword={PASSWORD}\n")
    assert ask(weir, bare).out == "n\n1\n"


def test_database_overrides_the_urls(weir, database_server):
    database_server.sql("CREATE TABLE t AS SELECT 7 AS n")
    url = database_server.url + "_missing"
    assert "_missing" in ask(weir, url, code=2).err
    assert ask(weir, url, "--database", "test", sql="SELECT n FROM t").out == "n\n7\n"
    assert "sslmod" in ask(weir, url + "?sslmod=x", code=2).err


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_silent_server_times_out(weir, scheme):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"{scheme}://u@127.0.0.1:{listener.getsockname()[1]}/d"
        assert "--connect-timeout" in ask(weir, url, "--connect-timeout", "300ms", code=2).err


def play_mysql(listener, path, received):
    """Lets anyone in without TLS, and answers the first statement by asking for a file."""
    connection, _ = listener.accept()
    with connection, connection.makefile("rb") as stream:

        def send(number, payload):
            connection.sendall(struct.pack("<I", len(payload) | number << 24) + payload)

        def receive():
            return stream.read(int.from_bytes(stream.read(4)[:3], "little"))

        protocol_41_with_local_files = 0x8281
        facts = struct.pack("<HBHHB", protocol_41_with_local_files, 45, 2, 8, 21) + bytes(10)
        send(
            0,
            b"\x0a8.0.0\0"
            + bytes(4)
            + b"12345678\0"
            + facts
            + b"123456789012\0mysql_native_password\0",
        )
        receive()
        send(2, bytes([0, 0, 0, 2, 0, 0, 0]))
        received.append(receive())
        if received[0].startswith(b"\x03"):
            send(1, b"\xfb" + bytes(path))
            received.append(receive())


@pytest.mark.parametrize("tls", ["auto", "require"])
def test_a_mysql_server_gets_no_local_file_and_no_statement_without_required_tls(weir, tls):
    path, received = weir.write("in.csv", "private\n1\n"), []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        player = threading.Thread(target=play_mysql, args=(listener, path, received))
        player.start()
        url = f"mysql://u@127.0.0.1:{listener.getsockname()[1]}"
        message = weir.fails("import", url, "--table", "t", "--file", "in.csv", "--tls", tls)
        player.join()
    if tls == "auto":
        assert received[1] == b""
    else:
        assert "--tls" in message and len(received) == 1


def test_mysql_refuses_what_it_could_not_roll_back(weir, mariadb):
    mariadb.sql("CREATE TABLE t (n int) ENGINE = MyISAM; CREATE TABLE u AS SELECT 1 AS n")
    weir.write("in.csv", "n\n2\n")
    assert "InnoDB" in weir.fails("import", mariadb.url, "--table", "t", "--file", "in.csv")
    flags = ("--table", "u", "--file", "in.csv", "--before", "/* first */ truncate u")
    assert "transaction" in weir.fails("import", mariadb.url, *flags)
    assert mariadb.sql("SELECT n FROM u") == [("1",)]
