"""Load modes, name matching and transactions, the same on every database."""

import json

import pytest

PEOPLE = """
CREATE TABLE people (id int PRIMARY KEY, name varchar(20) NOT NULL, city varchar(20) DEFAULT 'Oslo');
INSERT INTO people VALUES (1, 'Ann', 'Rome'), (2, 'Bo', 'Lima');
"""
OLD = [("1", "Ann", "Rome"), ("2", "Bo", "Lima")]


@pytest.fixture
def people(database):
    database.sql(PEOPLE)
    return database


def load(weir, database, text, *flags, table="people", **options):
    weir.write("in.csv", text)
    flags = ("--table", table, "--file", "in.csv", "--yes", "--report", "report.json", *flags)
    done = weir("import", database.url, *flags, **options)
    done.report = json.loads((weir.folder / "report.json").read_text())
    return done


def rows(database, table="people"):
    return database.sql(f"SELECT * FROM {table} ORDER BY 1")


def has_table(database, table):
    try:
        database.sql(f"SELECT 1 FROM {table}")
    except RuntimeError:
        return False
    return True


def test_append_matches_names_loosely_and_leaves_other_columns_to_their_defaults(weir, people):
    done = load(weir, people, "NA-ME,I_d\nCy,3\n")
    assert rows(people) == [*OLD, ("3", "Cy", "Oslo")]
    assert (done.err, done.report["rows_written"]) == ("", 1)


def test_map_pairs_columns_and_wins_over_a_name(weir, people):
    flags = ("--map", "Order No=id", "--map", "id=city")
    load(weir, people, "Order No,name,id\n3,Cy,007\n", *flags)
    assert rows(people)[2] == ("3", "Cy", "007")
    assert '"Order No"' in load(weir, people, "Order Nr,name\n4,Di\n", *flags, code=2).err


def test_a_file_with_no_header_loads_by_position_if_it_has_every_column(weir, people):
    load(weir, people, "3,Cy,007\n", "--no-header")
    assert "--map" in load(weir, people, "4,Di\n", "--no-header", code=2).err
    assert "--map" in load(weir, people, ",name,city\n4,Di,Rome\n", "--header", code=2).err
    assert rows(people) == [*OLD, ("3", "Cy", "007")]


def test_create_makes_a_postgresql_schema_too(weir, postgresql):
    load(weir, postgresql, "n\n1\n", "--create", table="staging.raw")
    assert rows(postgresql, "staging.raw") == [("1",)]


def test_a_column_that_the_table_lacks_is_an_error_unless_added_or_ignored(weir, people):
    message = load(weir, people, "id,name,citty\n3,Cy,7\n", code=2).err
    assert '"citty"' in message and '"city"' in message and "--new-columns" in message
    load(weir, people, "id,name,age\n3,Cy,7\n", "--new-columns", "ignore")
    load(weir, people, "id,name,age\n1,Di,8\n", "--new-columns", "add", code=2)
    assert rows(people) == [*OLD, ("3", "Cy", "Oslo")]
    load(weir, people, "id,name,age\n4,Di,8\n", "--new-columns", "add")
    assert people.sql("SELECT id, age + 1 FROM people WHERE age > 0") == [("4", "9")]


def test_update_changes_the_given_columns_and_counts_rows_with_no_match(weir, people):
    done = load(weir, people, "id,city\n2,Kyiv\n9,Nice\n2,Bern\n1,Rome\n", "--mode", "update")
    assert rows(people) == [OLD[0], ("2", "Bo", "Bern")]
    assert done.report["sinks"][0]["rows_unmatched"] == 1
    assert "1 row matched no row" in done.err


def test_the_last_row_with_a_key_wins_an_upsert(weir, people):
    load(weir, people, "id,name\n1,old\n3,old\n1,new\n3,new\n", "--mode", "upsert")
    assert rows(people) == [("1", "new", "Rome"), OLD[1], ("3", "new", "Oslo")]


def test_upsert_can_leave_out_a_required_column_of_rows_that_exist(weir, people):
    load(weir, people, "id,city\n1,Nice\n", "--mode", "upsert")
    assert rows(people) == [("1", "Ann", "Nice"), OLD[1]]


def test_a_key_needs_no_index_and_may_have_several_columns(weir, database):
    database.sql("CREATE TABLE t (a int, b varchar(9), v int); INSERT INTO t VALUES (1, 'x', 0)")
    text = "a,b,v\n1,x,5\n1,y,6\n"
    assert "--key" in load(weir, database, text, "--mode", "upsert", table="t", code=2).err
    load(weir, database, text, "--mode", "upsert", "--key", "a,B", table="t")
    assert database.sql("SELECT b, v FROM t ORDER BY b") == [("x", "5"), ("y", "6")]
    load(weir, database, "a,b\n1,x\n", "--mode", "delete", "--key", "a,b", table="t")
    assert database.sql("SELECT b FROM t") == [("y",)]


def test_upsert_never_overwrites_a_row_that_shares_another_unique_column(weir, database):
    database.sql("CREATE TABLE t (id int PRIMARY KEY, mail varchar(9) UNIQUE)")
    database.sql("INSERT INTO t VALUES (1, 'a')")
    flags = ("--mode", "upsert", "--on-error", "skip")
    load(weir, database, "id,mail\n2,a\n3,b\n", *flags, table="t", code=1)
    assert rows(database, "t") == [("1", "a"), ("3", "b")]


def test_delete_looks_only_at_the_key(weir, people):
    done = load(weir, people, "id,name\n2,\n7,x\n", "--mode", "delete")
    assert rows(people) == OLD[:1]
    assert done.report["sinks"][0]["rows_unmatched"] == 1
    assert '"id"' in load(weir, people, "name\nAnn\n", "--mode", "delete", code=2).err


def test_replace_keeps_the_tables_indexes_and_views(weir, people):
    people.sql("CREATE VIEW names AS SELECT name FROM people")
    load(weir, people, "id,name\n5,Ed\n", "--mode", "replace")
    assert people.sql("SELECT * FROM names") == [("Ed",)]
    load(weir, people, "id,name\n5,Ed\n", code=2)


def test_a_replace_that_fails_on_its_last_row_leaves_the_old_rows(weir, people):
    text = "id,name\n" + "".join(f"{i},n\n" for i in range(10, 3000)) + "5,\n"
    flags = ("--mode", "replace", "--transaction", "per-batch", "--batch-size", "100")
    assert "line 2992" in load(weir, people, text, *flags, code=2).err
    assert rows(people) == OLD


def test_replace_refuses_an_empty_or_much_smaller_input(weir, people):
    replace = ("--mode", "replace")
    assert "allow-empty" in load(weir, people, "id,name\n", *replace, code=2).err
    one = "id,name\n5,Ed\n"
    assert "max-shrink" in load(weir, people, one, *replace, "--max-shrink", "49%", code=2).err
    assert rows(people) == OLD
    load(weir, people, one, *replace, "--max-shrink", "50%")
    load(weir, people, "id,name\n", *replace, "--allow-empty")
    assert rows(people) == []


def test_replace_where_touches_only_its_part_of_the_table(weir, people):
    flags = ("--mode", "replace", "--replace-where", "city = 'Lima'")
    assert "replace_where" in load(weir, people, "id,name,city\n7,Gil,Oslo\n", *flags, code=2).err
    load(weir, people, "id,name,city\n7,Gil,Lima\n", *flags)
    assert rows(people) == [OLD[0], ("7", "Gil", "Lima")]


def test_replace_does_not_cascade_into_other_tables(weir, people):
    people.sql("""CREATE TABLE pets (owner int,
        FOREIGN KEY (owner) REFERENCES people (id) ON DELETE CASCADE); INSERT INTO pets VALUES (1)""")
    assert "pets" in load(weir, people, "id,name\n1,Al\n", "--mode", "replace", code=2).err
    load(weir, people, "id,name\n1,Al\n", "--mode", "replace", "--disable-fk-checks")
    assert (rows(people), rows(people, "pets")) == ([("1", "Al", "Oslo")], [("1",)])


def test_foreign_keys_are_checked_unless_disabled(weir, people):
    people.sql("CREATE TABLE pets (owner int, FOREIGN KEY (owner) REFERENCES people (id))")
    assert "line 3" in load(weir, people, "owner\n1\n9\n", table="pets", code=2).err
    load(weir, people, "owner\n1\n9\n", "--disable-fk-checks", table="pets")
    assert rows(people, "pets") == [("1",), ("9",)]


def test_create_makes_the_key_primary_and_a_failed_load_leaves_no_table(weir, people):
    message = load(weir, people, "k,v\na,1\n", table="peple", code=2).err
    assert "--create" in message and "people" in message
    flags = ("--create", "--key", "k")
    load(weir, people, "k,v\na,1\na,2\n", *flags, table="t", code=2)
    assert not has_table(people, "t")
    load(weir, people, 'k,v\na,1\nA,2\n"a ",3\n', *flags, table="t")
    load(weir, people, "k,v\nA,5\n", "--mode", "upsert", table="t")
    assert people.sql("SELECT k, v FROM t ORDER BY v") == [("a", "1"), ("a ", "3"), ("A", "5")]


def test_names_stay_names_and_stay_apart(weir, database):
    long = "x" * 63
    names = ['a"; DROP TABLE t; --', "b`'?\\", long + "one", long + "two", "n", "N", "größe"]
    for value in (0, 10):
        weir.write("in.jsonl", json.dumps({name: value + i for i, name in enumerate(names)}))
        weir("import", database.url, "--table", "t", "--file", "in.jsonl", "--create")
    assert rows(database, "t") == [tuple(str(value + i) for i in range(7)) for value in (0, 10)]
    found = list(weir.rows("-f", database.url + "?table=t")[0])
    assert found[:2] == names[:2] and found[-1] == "größe"


def test_a_late_value_widens_the_table_that_is_being_created(weir, database):
    text = "qty\n" + "3\n" * 60_000 + "2.75\n" + "3\n" * 1000
    load(
        weir,
        database,
        "pad," + text.replace("\n", "\n" + "p" * 40 + ",")[:-41],
        "--create",
        table="t",
    )
    assert float(database.value("SELECT sum(qty) FROM t")) == 3 * 61_000 + 2.75


def test_per_batch_keeps_the_batches_before_a_bad_row(weir, people):
    text = "id,name\n" + "".join(f"{i},n\n" for i in range(10, 35)) + "1,twice\n"
    done = load(weir, people, text, "--transaction", "per-batch", "--batch-size", "10", code=2)
    assert people.value("SELECT count(*) FROM people") == "22"
    assert done.report["rows_written"] == 20 and "20" in done.err


def pipeline(weir, database, sinks, *flags, source="in.csv", **options):
    named = {f"s{i}": {"url": database.url} | sink for i, sink in enumerate(sinks)}
    spec = {"vars": {"who": "O'Neil\\"}, "sources": {"input": source}, "sinks": named}
    return weir("run", weir.write("job.yaml", json.dumps(spec)), *flags, **options)


def test_before_and_after_share_the_loads_transaction(weir, people):
    weir.write("in.csv", "id,name\n1,Al\n")
    sink = {"table": "people", "before": "DELETE FROM people WHERE id = 1"}
    assert "after" in pipeline(weir, people, [sink | {"after": "SELECT nonsense"}], code=2).err
    assert "transaction" in pipeline(weir, people, [sink | {"after": "COMMIT"}], code=2).err
    assert rows(people) == OLD
    after = (
        "UPDATE people SET city = :who WHERE id = 1; UPDATE people SET city = ':who' WHERE id = 2"
    )
    pipeline(weir, people, [sink | {"after": after}])
    assert rows(people) == [("1", "Al", "O'Neil\\"), ("2", "Bo", ":who")]


def test_sinks_in_one_database_commit_together_or_not_at_all(weir, people):
    sinks = [{"table": "twin", "create": True}, {"table": "people", "mode": "upsert"}]
    weir.write("in.csv", "id,name\n3,Cy\n4,\n")
    pipeline(weir, people, sinks, code=2)
    assert rows(people) == OLD and not has_table(people, "twin")
    weir.write("in.csv", "id,name\n3,Cy\n")
    pipeline(weir, people, sinks)
    assert (len(rows(people)), rows(people, "twin")) == (3, [("3", "Cy")])


def test_a_table_can_be_replaced_from_itself(weir, people):
    flags = ("--table", "people", "--mode", "replace", "--lock-timeout", "5s")
    query = "SELECT id + 10 AS id, name, city FROM people"
    weir("run", "-f", people.url + "?table=people", "-q", query, "-e", people.url, *flags)
    assert rows(people) == [("11", "Ann", "Rome"), ("12", "Bo", "Lima")]


def test_a_dry_run_shows_the_ddl_and_changes_nothing(weir, people):
    weir.write("in.csv", "id,name\n3,Cy\n")
    sinks = [{"table": "fresh", "create": True}, {"table": "people", "mode": "replace"}]
    done = pipeline(weir, people, sinks, "--dry-run")
    assert "CREATE TABLE" in done.out + done.err and "DELETE FROM" in done.out + done.err
    assert rows(people) == OLD and not has_table(people, "fresh")


def test_the_checkpoint_is_saved_with_the_rows(weir, people):
    source = {"url": "day*.csv", "incremental": True}
    weir.write("day1.csv", "id,name\n3,Cy\n")
    pipeline(weir, people, [{"table": "people"}], source=source)
    saved = people.sql("SELECT value FROM _weir_state")
    weir.write("day2.csv", "id,name\n1,twice\n")
    pipeline(weir, people, [{"table": "people"}], source=source, code=2)
    assert people.sql("SELECT value FROM _weir_state") == saved
    weir.write("day2.csv", "id,name\n4,Di\n")
    for _ in range(2):
        pipeline(weir, people, [{"table": "people"}], source=source)
    assert [row[0] for row in rows(people)] == ["1", "2", "3", "4"]
    pipeline(weir, people, [{"table": "people"}], "--full-refresh", source=source)
    assert [row[0] for row in rows(people)] == ["3", "4"]
