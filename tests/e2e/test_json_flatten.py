"""--flatten-nested and its options."""

import datetime
import json

import pyarrow as pa
import pyarrow.parquet as pq

NO_PARENTS = "--no-keep-nested-parents"


def flat(weir, rows, *options):
    weir.write("in.jsonl", "".join(json.dumps(row) + "\n" for row in rows))
    return weir.rows("-f", "in.jsonl", "--flatten-nested", *options)


def test_members_follow_their_parents(weir):
    city = {"name": "Zoë", "at": {"lat": 1.5}}
    [row] = flat(weir, [{"city": city, "id": 1}])
    assert list(row.items()) == [
        ("city", city),
        ("city.name", "Zoë"),
        ("city.at", {"lat": 1.5}),
        ("city.at.lat", 1.5),
        ("id", 1),
    ]


def test_depth_limits_the_unfolding(weir):
    rows = flat(weir, [{"a": {"b": {"c": {"d": 1}}}}], "--max-nested-depth", 2, NO_PARENTS)
    assert rows == [{"a.b.c": {"d": 1}}]


def test_a_list_of_objects_gives_lists_in_step(weir):
    items = [{"sku": "a", "size": {"cm": 3}}, None, {"sku": "b", "n": 2}]
    assert flat(weir, [{"id": 1, "items": items}], NO_PARENTS) == [
        {
            "id": 1,
            "items.sku": ["a", None, "b"],
            "items.size.cm": [3, None, None],
            "items.n": [None, None, 2],
        }
    ]


def test_values_that_cannot_unfold_stay_in_the_parent(weir):
    assert flat(weir, [{"a": {"b": 1}}, {"a": [{"b": 2}, 3]}], NO_PARENTS) == [
        {"a": None, "a.b": 1},
        {"a": [{"b": 2}, 3], "a.b": None},
    ]


def test_similar_names_stay_apart(weir):
    row = {"a-b": 1, "a b": 2, "a": {"b": 3}}
    assert flat(weir, [row], NO_PARENTS) == [{"a-b": 1, "a b": 2, "a.b": 3}]
    assert flat(weir, [{"a": {"b": 1}, "a.b": 2}], NO_PARENTS) == [{"a.b_2": 1, "a.b": 2}]


def test_paths_that_meet_in_different_batches_stay_apart(weir):
    rows = flat(weir, [{"a.b": 1}, {"a": {"b": 2}}] * 20, NO_PARENTS, "--chunk-size", 8)
    assert {tuple(row.values()) for row in rows} == {(1, None), (None, 2)}


def test_a_repeated_key_keeps_both_values(weir):
    weir.write("in.json", '{"a": {"b": 1, "\\u0062": 2}}')
    assert weir.rows("-f", "in.json", "--flatten-nested", NO_PARENTS) == [{"a.b": 1, "a.b_2": 2}]


def test_sql_takes_the_name_with_underscores(weir):
    query = 'SELECT city_lat + "city.lat" AS twice FROM t'
    assert flat(weir, [{"city": {"lat": 2}}], "-c", "t", "-q", query) == [{"twice": 4}]


def test_members_of_a_struct_keep_their_types(weir):
    kind = pa.struct([("n", pa.int16()), ("day", pa.date32()), ("code", pa.string())])
    value = {"n": 7, "day": datetime.date(2024, 1, 31), "code": "2024-01-31"}
    pq.write_table(pa.table({"s": pa.array([value, None], kind)}), weir.folder / "in.parquet")
    options = ("--flatten-nested", NO_PARENTS)
    assert weir.types("in.parquet", *options) == {"s.n": "int16", "s.day": "date", "s.code": "text"}
    assert [row["s.n"] for row in weir.rows("-f", "in.parquet", *options)] == [7, None]


def test_keys_that_are_data_are_refused(weir):
    weir.write("in.json", json.dumps({"id": 1, "l": [{f"k{i}": 1} for i in range(5000)]}))
    assert "--max-nested-depth" in weir.fails("run", "-f", "in.json", "--flatten-nested")
