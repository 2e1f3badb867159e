"""Folders and globs as one table, and writing partitions."""

import json
import os

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq


def test_files_are_matched_by_name_and_read_in_order(weir):
    weir.write("d/b.csv", "n,id\n2.5,2\n")
    weir.write("d/A.CSV", "id,n\n1,1\n")
    weir.write("d/sub/c.jsonl", '{"id":3,"extra":true}\n')
    weir.write("d/z.csv", "id,only_in_header\n")
    for hidden in ("_SUCCESS", ".a.csv.crc", "_temporary/x.csv"):
        weir.write(f"d/{hidden}", "junk\n9\n")
    assert weir("run", "-f", "d", "-t", "jsonl").out.splitlines() == [
        '{"id":1,"n":1.0,"extra":null,"only_in_header":null}',
        '{"id":2,"n":2.5,"extra":null,"only_in_header":null}',
        '{"id":3,"n":null,"extra":true,"only_in_header":null}',
    ]


def test_many_small_files_keep_their_order_when_a_late_one_adds_a_column(weir):
    for n in range(600):
        weir.write(f"d/{n:04}.csv", f"id,s\n{n},a\n" if n < 599 else "id,late\n599,x\n")
    rows = weir.rows("-f", "d/*.csv", "--threads", 4)
    assert [row["id"] for row in rows] == list(range(600))
    assert rows[-1] == {"id": 599, "s": None, "late": "x"}


def test_parquet_files_of_different_types_are_widened(weir):
    (weir.folder / "d").mkdir()
    pq.write_table(pa.table({"n": pa.array([1], pa.int32())}), weir.folder / "d/a.parquet")
    pq.write_table(pa.table({"n": [2**40], "s": ["x"]}), weir.folder / "d/b.parquet")
    assert weir.rows("-f", "d") == [{"n": 1, "s": None}, {"n": 2**40, "s": "x"}]


def test_globs(weir):
    for name in ("a1.csv", "x/a2.csv", "x/y/a3.csv", "x/y/b4.csv", "sales[eu].csv"):
        weir.write(name, f"name,n\n{name},1\n")

    def found(glob):
        return [row["name"] for row in weir.rows("-f", glob)]

    assert found("**/a?.csv") == ["a1.csv", "x/a2.csv", "x/y/a3.csv"]
    assert found("x/*/{a,b}[34].csv") == ["x/y/a3.csv", "x/y/b4.csv"]
    assert found("sales[eu].csv") == ["sales[eu].csv"]
    assert "no file matches" in weir.fails("run", "-f", "*.tsv")


def test_a_stray_file_in_a_folder_is_left_out_aloud(weir):
    weir.write("d/a.csv", "a\n1\n")
    weir.write("d/notes.pdf", "%PDF")
    done = weir("run", "-f", "d")
    assert done.out == "a\n1\n" and "notes.pdf" in done.err


def test_partition_folders_are_typed_columns_and_filters_prune_them(weir):
    weir.write("d/year=2023/zip=007/a.parquet", "not parquet")
    for year, code in ((2024, "007"), (2025, "a%2Fb")):
        (folder := weir.folder / f"d/year={year}/zip={code}").mkdir(parents=True)
        pq.write_table(pa.table({"n": [year - 2000]}), folder / "a.parquet")
    query = "SELECT *, _file FROM 'd' WHERE year >= 2024"
    assert weir.rows("-q", query) == [
        {"n": 24, "year": 2024, "zip": "007", "_file": "d/year=2024/zip=007/a.parquet"},
        {"n": 25, "year": 2025, "zip": "a/b", "_file": "d/year=2025/zip=a%2Fb/a.parquet"},
    ]
    assert "year=2023" in weir.fails("run", "-f", "d")


def test_partitions_round_trip_and_values_choose_no_path(weir):
    keys = ["../../evil", "a/b", None, "", "é x", "__HIVE_DEFAULT_PARTITION__"]
    keys += [f"k{n}" for n in range(40)]
    rows = [{"n": n, "k": keys[n % len(keys)]} for n in range(5000)]
    weir.write("in/a.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    weir("run", "-f", "in/a.jsonl", "-e", "out/d", "-t", "parquet", "--partition-by", "k")
    assert sorted(os.listdir(weir.folder)) == ["in", "out"]
    assert len(list((weir.folder / "out/d").glob("k=*/part-*.parquet"))) == len(keys)
    assert (weir.folder / "out/d/_SUCCESS").exists()
    assert sorted(weir.rows("-f", "out/d"), key=lambda row: row["n"]) == rows
    query = f"SELECT sum(n) FROM '{weir.folder}/out/d/*/*.parquet' WHERE k = 'a/b'"
    assert duckdb.sql(query).fetchone() == (sum(row["n"] for row in rows if row["k"] == "a/b"),)


def test_a_folder_with_data_needs_a_choice(weir):
    weir.write("a.csv", "k,n\na,1\nb,2\n")
    weir.write("b.csv", "k,n\nb,3\n")
    write = ["-e", "d", "--partition-by", "k"]
    weir("run", "-f", "a.csv", *write)
    assert "replace_partitions" in weir.fails("run", "-f", "b.csv", *write)
    weir("run", "-f", "b.csv", *write, "--existing", "append")
    assert [row["n"] for row in weir.rows("-f", "d")] == [1, 2, 3]
    weir("run", "-f", "b.csv", *write, "--existing", "replace_partitions")
    assert [row["n"] for row in weir.rows("-f", "d")] == [1, 3]


def test_a_failed_run_leaves_no_part_and_no_folder(weir):
    weir.write("a.csv", "k,n\n" + "a,1\nb,2\n" * 500_000 + "a,1,1\n")
    weir.fails("run", "-f", "a.csv", "-e", "d", "--partition-by", "k")
    assert os.listdir(weir.folder) == ["a.csv"]


def test_parts_stay_under_max_file_size(weir):
    weir.write("a.csv", "id,s\n" + "".join(f"{n},{n * 7919:x}\n" for n in range(100_000)))
    for kind in ("csv", "jsonl", "parquet"):
        weir("run", "-f", "a.csv", "-e", kind, "-t", kind, "--max-file-size", "200KB")
        sizes = [part.stat().st_size for part in (weir.folder / kind).glob(f"part-*.{kind}")]
        assert len(sizes) > 2 and max(sizes) <= 200_000
        assert [row["id"] for row in weir.rows("-f", kind)] == list(range(100_000))
