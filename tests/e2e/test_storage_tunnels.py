"""Databases behind SSH servers and proxies. test_storage_sftp.py has the ways of logging in."""

import re
import socket

import pytest
from services.ssh import INNER_HOST, ssh_server

pytest_plugins = ["services.ssh"]

ROWS = b"id,body\n" + b"".join(b"%d,%s\n" % (i, b"x%07d" % i * 25) for i in range(20_000))


@pytest.fixture(params=["postgresql", "mariadb"])
def database(request, weir):
    weir.write("in.csv", ROWS)
    return request.getfixturevalue(request.param)


def round_trip(weir, database, url, *options):
    weir("import", url, "--table", "t", "--file", "in.csv", "--create", *options)
    assert database.sql("SELECT count(*), sum(id) FROM t") == [("20000", str(sum(range(20_000))))]
    assert weir("run", "-f", f"{url}?table=t", *options).stdout == ROWS


def test_a_host_that_only_the_last_jump_host_knows_is_reached(weir, database, sshd):
    with ssh_server(f"PermitOpen 127.0.0.1:{sshd.port}") as outer:
        outer.authorize(sshd.key)
        weir.write(".ssh/known_hosts", outer.known_host + sshd.known_host)
        hops = ["--ssh", outer.address, "--ssh", sshd.address, "--ssh-key", sshd.key]
        url = database.url.replace("127.0.0.1", INNER_HOST)
        round_trip(weir, database, url, *hops, "--tls", "require")
        assert outer.log().count("Accepted publickey") == 2


@pytest.mark.parametrize("kind", ["socks_proxy", "http_proxy"])
def test_a_proxy_leads_to_the_database(weir, database, request, kind):
    proxy = request.getfixturevalue(kind).url
    round_trip(weir, database, database.url, "--proxy", proxy)
    wrong = proxy.replace("secret", "mistake")
    message = weir.fails("run", "-f", f"{database.url}?table=t", "--proxy", wrong)
    assert "through the proxy" in message and "mistake" not in message


@pytest.mark.parametrize("database", ["postgresql", "mariadb", "mysql"], indirect=True)
def test_tls_is_verified_against_the_real_hosts_name(weir, database, sshd):
    """The certificate is for localhost and 127.0.0.1, so the tunnel's own address would pass."""
    database.sql("CREATE TABLE t (id int); INSERT INTO t VALUES (1)")
    options = ["--ssh", sshd.address, *sshd.login, "--ca-cert", database.certificate]

    def source(host):
        return ["-f", database.url.replace("127.0.0.1", host) + "?table=t", *options]

    assert weir.rows(*source("localhost"), "--tls", "verify-full") == [{"id": 1}]
    assert weir.rows(*source(INNER_HOST), "--tls", "verify-ca") == [{"id": 1}]
    assert re.search("certificate|hostname", weir.fails("run", *source(INNER_HOST)), re.IGNORECASE)


def test_several_connections_share_one_login(weir, database, sshd):
    weir("import", database.url, "--table", "t", "--file", "in.csv", "--create")
    logins = sshd.log().count("Accepted")
    copy = ["-f", f"{database.url}?table=t", "-e", f"{database.url}?table=u", "--create"]
    weir("run", "--ssh", sshd.address, *sshd.login, *copy)
    assert database.sql("SELECT * FROM u ORDER BY id") == database.sql(
        "SELECT * FROM t ORDER BY id"
    )
    assert sshd.log().count("Accepted") == logins + 1


def test_the_local_port_serves_no_other_process(weir, mariadb, sshd):
    query = ["db", "query", "SELECT sleep(60)", "--db", mariadb.url, "--verbose"]
    with weir.start(*query, "--ssh", sshd.address, *sshd.login) as process:
        port = next(
            filter(None, (re.search(rb"local port (\d+)", line) for line in process.stderr))
        )
        with socket.create_connection(("127.0.0.1", int(port[1])), 30) as other:
            assert other.recv(1) == b""  # MariaDB speaks first
        process.terminate()
        assert process.wait(30) == 143
