"""Joins on ranges and on alternatives, which have no equality to hash."""

import math
import random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

EVERY_PAIR = {"WEIR_SQL_DISABLE": "hashjoin"}
IN_SQLITE = {"WEIR_SQL_DISABLE": "pipelines"}


def pairs(weir, condition, *arguments, **options):
    sql = f"SELECT a.id AS a, b.id AS b FROM 'a.parquet' a LEFT JOIN 'b.parquet' b ON {condition}"
    return [(row["a"], row["b"]) for row in weir.rows("-q", sql, *arguments, **options)]


def write(weir, name, **columns):
    rows = len(next(iter(columns.values())))
    pq.write_table(pa.table({"id": range(rows), **columns}), weir.folder / f"{name}.parquet")


@pytest.mark.parametrize(
    "condition",
    [
        "a.f BETWEEN b.f AND b.g",
        "b.f > a.f AND b.f <= a.g",
        "a.n >= b.f AND a.n < b.g",
        "b.n BETWEEN a.f AND a.g",
        "a.seconds BETWEEN b.nanos AND b.seconds",
        "a.f = b.g OR a.n = b.f OR a.g IS b.g",
    ],
)
def test_extreme_values_match_as_when_every_pair_is_compared(weir, condition):
    chance = random.Random(1)
    reals = [None, math.nan, math.inf, -math.inf, 0.0, -0.0, 1.5, 2.0**53, 2.0**63]
    integers = [None, 0, 1, 2**53, 2**53 + 1, 2**63 - 1, -(2**63)]
    for name in "ab":
        write(
            weir,
            name,
            f=chance.choices(reals, k=50),
            g=chance.choices(reals, k=50),
            n=chance.choices(integers, k=50),
            seconds=pa.array(chance.choices([None, 0, 1, 2, 2**36], k=50), pa.timestamp("s")),
            nanos=pa.array(chance.choices([None, 1, 10**9, 10**9 + 1], k=50), pa.timestamp("ns")),
        )
    expected = pairs(weir, condition, env=EVERY_PAIR)
    assert any(b is not None for _, b in expected)
    assert pairs(weir, condition) == expected
    assert pairs(weir, condition, env=IN_SQLITE) == expected


@pytest.mark.parametrize(
    "condition",
    [
        "a.ok = 1 AND b.id BETWEEN CAST(a.s AS INT) AND 1",
        "a.id = b.id + 9 OR (b.ok = 1 AND a.id = CAST(b.s AS INT))",
    ],
)
def test_a_bound_does_not_fail_for_a_row_that_another_condition_rules_out(weir, condition):
    for name in "ab":
        write(weir, name, ok=[0, 1], s=["none", "1"])
    assert pairs(weir, condition) == [(0, None), (1, 1)]
    assert pairs(weir, condition, env=IN_SQLITE) == [(0, None), (1, 1)]


def test_any_number_of_candidates_come_once_and_in_order(weir):
    values = random.Random(1).sample(range(6000), 6000)
    limits = [0, 1, 63, 64, 65, 255, 257, 430, 450, 6000]
    write(weir, "a", n=limits)
    write(weir, "b", n=values)
    expected = [(a, b) for a, n in enumerate(limits) for b in range(6000) if values[b] < n]
    for env in [{}, IN_SQLITE]:
        assert pairs(weir, "b.n < a.n OR b.n = a.n - 1", env=env) == [(0, None), *expected]


def test_a_bound_that_is_needed_still_fails(weir):
    write(weir, "a", s=["1", "none"])
    sql = "SELECT b.id FROM 'a.parquet' a JOIN 'a.parquet' b ON a.id < CAST(b.s AS INT)"
    assert "none" in weir.fails("run", "-q", sql)


def test_a_table_with_no_rows_or_only_nulls_matches_nothing(weir):
    write(weir, "a", n=[1])
    write(weir, "b", n=pa.array([None], pa.int64()))
    for rest in ["", " AND b.id > 5"]:
        assert pairs(weir, "a.n BETWEEN b.n AND b.n + 1" + rest) == [(0, None)]
