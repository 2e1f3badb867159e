"""SFTP, and the ways of logging in and of getting there that it shares with database tunnels."""

import io
import subprocess
from urllib.parse import quote

import pyarrow.parquet as pq
import pytest
from services.process import free_port, program, server
from services.ssh import PASSWORD, USER, new_key, ssh_server

pytest_plugins = ["services.ssh"]

SMALL = b"id,name\n1,Ada\n2,Bo\n"
LARGE = b"id,text\n" + b"".join(b"%d,%s\n" % (i, b"x%07d" % i * 60) for i in range(12_000))


@pytest.fixture
def remote(weir, sshd):
    """The URL of a folder on the server, which is `far` in the test's own."""
    weir.write("far/in.csv", SMALL)
    weir.write(".ssh/known_hosts", sshd.known_host)
    return f"sftp://{sshd.address}{weir.folder}/far"


def test_files_go_both_ways_and_folders_are_made(weir, sshd, remote):
    weir("run", "-f", weir.write("in.csv", LARGE), "-e", f"{remote}/a b/é+%41.csv", *sshd.login)
    assert (weir.folder / "far/a b/é+%41.csv").read_bytes() == LARGE
    weir("run", *sshd.login, "-f", f"{remote}/a b/é+%41.csv", "-e", f"{remote}/t.parquet")
    table = pq.read_table(io.BytesIO((weir.folder / "far/t.parquet").read_bytes()))
    assert table["id"].to_pylist() == list(range(12_000))
    assert weir("run", "-f", f"{remote}/t.parquet", *sshd.login).stdout == LARGE


def test_a_tilde_is_the_users_home(weir, sshd):
    url = f"sftp://{sshd.address}/~/drop/out.csv"
    weir("run", "-f", weir.write("in.csv", SMALL), "-e", url, *sshd.login)
    assert (sshd.folder / "drop/out.csv").read_bytes() == SMALL
    assert weir("run", "-f", url.replace("out", "*"), *sshd.login).stdout == SMALL


def test_a_file_is_replaced_whole_or_not_at_all_and_keeps_its_mode(weir, sshd, remote):
    old = weir.folder / "far/in.csv"
    old.chmod(0o660)
    bad = weir.write("bad.csv", LARGE + b"1,2,3\n")
    weir.fails("run", "-f", bad, "-e", f"{remote}/in.csv", *sshd.login)
    weir.fails("run", "-f", bad, "-e", f"{remote}/new/in.csv", *sshd.login)
    assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], SMALL)
    weir("run", "-f", weir.write("good.csv", "n\n1\n"), "-e", f"{remote}/in.csv", *sshd.login)
    assert (old.read_text(), old.stat().st_mode & 0o777) == ("n\n1\n", 0o660)


def test_a_server_with_no_atomic_rename_replaces_and_a_refused_write_fails(weir):
    old, source = weir.write("far/out.csv", "old\n"), weir.write("in.csv", SMALL)
    for refused, code, content in [("write", 2, b"old\n"), ("posix-rename", 0, SMALL)]:
        with ssh_server(f"ForceCommand internal-sftp -P {refused}") as sshd:
            weir("run", "-f", source, "-e", f"sftp://{sshd.address}{old}", *sshd.login, code=code)
        assert (list(old.parent.iterdir()), old.read_bytes()) == ([old], content)


def test_folders_globs_and_partitions(weir, sshd, remote):
    sink = ["-e", f"{remote}/t/", "-t", "csv", "--partition-by", "name", *sshd.login]
    weir("run", "-f", "far/in.csv", *sink)
    weir(
        "run",
        "-f",
        weir.write("new.csv", "id,name\n3,Bo\n"),
        *sink,
        "--existing",
        "replace_partitions",
    )
    (weir.folder / "far/t/name=Bo/up").symlink_to("..")
    rows = weir.rows("-f", f"{remote}/t", *sshd.login)
    assert rows == [{"id": 1, "name": "Ada"}, {"id": 3, "name": "Bo"}]
    assert weir("run", "-f", f"{remote}/*.csv", *sshd.login).stdout == SMALL
    assert "No such file" in weir.fails("run", "-f", f"{remote}/none.csv", *sshd.login)


def test_an_unknown_host_is_refused_until_it_is_accepted(weir, sshd, remote):
    known = weir.folder / ".ssh/known_hosts"
    known.unlink()
    weir.write(".ssh/config", "StrictHostKeyChecking no\n")
    read = ["run", "-f", f"{remote}/in.csv", "--ssh-key", sshd.key]
    assert "--ssh-accept-new" in weir.fails(*read)
    weir(*read, "--ssh-accept-new")
    assert known.read_text().split() == sshd.known_host.split()[:3]
    assert weir(*read).stdout == SMALL


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_changed_host_key_is_always_refused(weir, sshd, remote, kind):
    other = new_key(weir.folder / "other", "-t", kind).with_suffix(".pub").read_text()
    known = weir.write("known", f"[127.0.0.1]:{sshd.port} {other}")
    options = ["--ssh-key", sshd.key, "--known-hosts", known, "--ssh-accept-new"]
    assert "has changed" in weir.fails("run", "-f", f"{remote}/in.csv", *options)
    assert known.read_text().endswith(other)


def test_a_password_comes_from_a_variable_or_the_url(weir, remote):
    read = ["run", "-f", f"{remote}/in.csv"]
    assert weir(*read, env={"WEIR_SSH_PASSWORD": PASSWORD}).stdout == SMALL
    assert weir(*read, "--ssh-password-env", "MINE", env={"MINE": PASSWORD}).stdout == SMALL
    for spelt in (PASSWORD, quote(PASSWORD)):
        assert weir("run", "-f", read[2].replace("@", f":{spelt}@", 1)).stdout == SMALL
    assert "WEIR_SSH_PASSWORD" in weir.fails(*read)
    message = weir.fails(*read, "--verbose", env={"WEIR_SSH_PASSWORD": "not-the-one"})
    assert f"{USER}@127.0.0.1" in message and "not-the-one" not in message


@pytest.mark.parametrize("form", [[], ["-t", "ecdsa", "-m", "PEM"]], ids=["OpenSSH", "PEM"])
def test_a_key_may_have_a_passphrase(weir, sshd, remote, form):
    key = new_key(weir.folder / "key", "-N", "open sesame", "-a", "1", *form)
    sshd.authorize(key)
    read = ["run", "-f", f"{remote}/in.csv", "--ssh-key", key]
    assert "passphrase" in weir.fails(*read)
    assert weir(*read, env={"WEIR_SSH_PASSWORD": "open sesame"}).stdout == SMALL


def test_a_putty_key_gets_the_command_that_converts_it(weir, remote):
    key = weir.write("key.ppk", "PuTTY-User-Key-File-3: ssh-ed25519\nEncryption: none\n")
    assert "puttygen" in weir.fails("run", "-f", f"{remote}/in.csv", "--ssh-key", key)


def test_the_agent_logs_in(weir, sshd, remote):
    socket = sshd.folder / "agent"
    env = {"SSH_AUTH_SOCK": str(socket)}
    read = ["run", "-f", f"{remote}/in.csv", "--ssh-agent"]
    assert "SSH_AUTH_SOCK is not set" in weir.fails(*read)
    with server([program("ssh-agent"), "-D", "-a", socket], weir.folder, socket.exists):
        subprocess.run([program("ssh-add"), "-q", sshd.key], env=env, check=True)
        assert weir(*read, env=env).stdout == SMALL


def test_the_users_config_names_hosts_and_keys(weir, sshd, remote):
    host = f"HostName 127.0.0.1\nPort {sshd.port}\nUser {USER}\nIdentityFile {sshd.key}"
    weir.write(".ssh/config", f"Host localhost\n{host}\n")
    assert weir("run", "-f", f"sftp://localhost{weir.folder}/far/in.csv").stdout == SMALL


@pytest.mark.parametrize("kind", ["socks_proxy", "http_proxy"])
def test_a_proxy_and_jump_hosts_carry_a_large_file_both_ways(weir, sshd, remote, request, kind):
    proxy = request.getfixturevalue(kind).url
    weir.write("far/in.csv", LARGE)
    copy = ["--ssh-key", sshd.key, "-f", f"{remote}/in.csv", "-e", f"{remote}/out.csv"]
    logins = sshd.log().count("Accepted")
    weir("run", "--proxy", proxy, "--ssh", sshd.address, "--ssh", sshd.address, *copy)
    assert (weir.folder / "far/out.csv").read_bytes() == LARGE
    assert sshd.log().count("Accepted") - logins == 4
    message = weir.fails("run", "--proxy", proxy.replace("secret", "mistake"), *copy)
    assert "through the proxy" in message and "mistake" not in message


def test_the_hop_that_fails_is_named(weir, sshd):
    closed = f"127.0.0.1:{free_port()}"
    message = weir.fails("run", "-f", f"sftp://{closed}/a.csv", "--ssh", sshd.address, *sshd.login)
    assert f"the SSH server 127.0.0.1 cannot reach {closed}" in message
