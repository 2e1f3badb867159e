"""Each file in pipelines/ runs with an empty environment, from another folder, and says nothing."""

import os
import shutil
import subprocess

import openpyxl
import pyarrow.parquet as pq
import pytest
from conftest import ROOT
from services.web import json_reply

pytest_plugins = ["services.minio", "services.web"]


@pytest.fixture
def example(weir):
    shutil.copytree(
        ROOT / "pipelines", weir.folder / "pipelines", ignore=shutil.ignore_patterns("out", ".weir")
    )
    kept = {name: value for name, value in weir.env.items() if name not in ("PATH", "HOME", "LANG")}

    def run(name, code=0, env=None, **variables):
        flags = [f"--var={key}={value}" for key, value in variables.items()]
        command = [weir.program, "run", weir.folder / f"pipelines/{name}.yaml", *flags]
        done = subprocess.run(
            command, cwd="/", env=kept | (env or {}), capture_output=True, text=True
        )
        assert done.returncode == code, done.stderr
        assert code or done.stderr == ""
        return done.stdout

    return run


def test_every_example_has_a_test():
    for path in (ROOT / "pipelines").glob("*.yaml"):
        assert f"test_{path.stem.replace('-', '_')}" in globals()


def test_quickstart(weir, example):
    lines = example("quickstart").splitlines()
    copy = pq.read_table(weir.folder / "pipelines/out/orders.parquet").to_pylist()
    north = [row["amount"] for row in copy if row["region"] == "north"]
    assert lines[0] == "region,orders,takings" and f"north,{len(north)},{sum(north)}" in lines
    assert copy[0]["customer"].startswith("000")


def test_vendor_drop(weir, example, postgresql):
    variables = {"DROP_FOLDER": weir.folder / "drop", "WAREHOUSE_URL": postgresql.url}
    os.utime(weir.write("drop/1.csv", "id,amount\n1,2.50\n"), (1, 1))
    assert example("vendor-drop", **variables) == example("vendor-drop", **variables) == ""
    os.utime(weir.write("drop/0.csv", "id;amount\n2;3.00\n3;lots\n"), (1, 1))
    example("vendor-drop", code=1, **variables)
    found = postgresql.sql("SELECT id, amount, right(source_file, 5) FROM vendor_orders ORDER BY 1")
    assert found == [("1", "2.50", "1.csv"), ("2", "3.00", "0.csv")]


def test_mysql_to_postgresql(example, mariadb, postgresql):
    mariadb.sql("""
        CREATE TABLE shop_orders (id INT, state TEXT, updated_at DATETIME);
        CREATE TABLE shop_countries (code CHAR(2), updated_at DATETIME);
        INSERT INTO shop_orders VALUES (1, 'new', '2024-01-01');
        INSERT INTO shop_countries VALUES ('NO', '2024-01-01')""")
    urls = {"SHOP_URL": mariadb.url, "WAREHOUSE_URL": postgresql.url}
    assert example("mysql-to-postgresql", **urls) == ""
    mariadb.sql("UPDATE shop_orders SET state = 'paid', updated_at = '2024-01-02'")
    example("mysql-to-postgresql", **urls)
    assert postgresql.sql("SELECT state, code FROM shop_orders, shop_countries") == [("paid", "NO")]


def test_table_to_s3(weir, example, postgresql, s3):
    postgresql.sql("CREATE TABLE events (id BIGINT, happened_at TIMESTAMP)")
    for n in (1, 2):
        postgresql.sql(f"INSERT INTO events VALUES ({n}, '2024-01-0{n} 10:00')")
        assert (
            example("table-to-s3", env=s3.env(), WAREHOUSE_URL=postgresql.url, BUCKET=s3.name) == ""
        )
    folders = [name.split("/")[1] for name in s3.names()]
    assert folders == ["_SUCCESS", "day=2024-01-01", "day=2024-01-02"]
    part = weir.write("part.parquet", s3.get(s3.names()[2]))
    assert pq.read_table(part)["id"].to_pylist() == [2]


def test_api_to_upsert(weir, example, web, sqlite):
    def ticket(n):
        return {
            "id": n,
            "subject": "s",
            "requester": {"email": f"{n}@x"},
            "updated_at": "2024-01-01",
        }

    def answer(request):
        assert request.headers["authorization"] == "Bearer t0ken"
        first = "page" not in request.query
        return json_reply(
            {"items": [ticket(2 - first)], "next": "/tickets?page=2" if first else None}
        )

    variables = {"API_URL": web(answer).url, "API_TOKEN": "t0ken", "DATABASE": sqlite.name}
    assert example("api-to-upsert", **variables) == example("api-to-upsert", **variables) == ""
    assert sqlite.sql("SELECT id, email FROM tickets") == [("1", "1@x"), ("2", "2@x")]


def test_reconciliation(weir, example):
    orders = [
        line.split(",")
        for line in (ROOT / "pipelines/data/orders.csv").read_text().splitlines()[1:]
    ]
    paid = "order_id,amount\n" + "".join(f"{order[0]},{order[4]}\n" for order in orders)
    assert example("reconciliation", PAYMENTS=weir.write("paid.csv", paid)) == ""
    example("reconciliation", code=2, PAYMENTS=weir.write("paid.csv", paid + "99,0.01\n"))
    [workbook] = weir.folder.glob("pipelines/out/differences-*.xlsx")
    assert list(openpyxl.load_workbook(workbook).active.values)[1:] == [(99, None, 0.01)]
