"""Seeded tables, and random queries over them that never fail."""

import datetime
import random
import re
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

WORDS = ["", "a", "A", "ab", "Ab", "b ", "b", "zürich", "10", "9", "x\x01y", "a long piece of text"]
START = datetime.datetime(2023, 12, 30)
COLUMNS = {
    "int": ["id", "n", "small"],
    "real": ["f"],
    "decimal": ["price", "rate"],
    "text": ["s", "t"],
    "moment": ["ts", "d"],
    "bool": ["ok"],
}


def write_table(path, rows, seed):
    """Floats are multiples of a quarter, so that sums do not depend on their order."""
    chance = random.Random(seed)

    def column(make, kind):
        return pa.array([None if chance.random() < 0.15 else make() for _ in range(rows)], kind)

    def number(most):
        return chance.randint(-most, most)

    table = {
        "id": pa.array(range(rows)),
        "n": column(lambda: number(6), pa.int64()),
        "small": column(lambda: number(20), pa.int16()),
        "f": column(lambda: number(24) / 4, pa.float64()),
        "price": column(lambda: Decimal(number(24) * 25).scaleb(-2), pa.decimal128(20, 2)),
        "rate": column(lambda: Decimal(number(12) * 500).scaleb(-3), pa.decimal128(8, 3)),
        "s": column(lambda: chance.choice(WORDS), pa.string()),
        "t": column(lambda: chance.choice(WORDS), pa.string()),
        "ts": column(lambda: START + datetime.timedelta(hours=6 * number(9)), pa.timestamp("ms")),
        "d": column(lambda: START.date() + datetime.timedelta(days=number(4)), pa.date32()),
        "ok": column(lambda: chance.random() < 0.5, pa.bool_()),
    }
    pq.write_table(pa.table(table), path, row_group_size=max(rows // 5, 1))


LITERALS = {
    "int": ["0", "1", "3", "-2", "NULL"],
    "real": ["0.5", "-1.25", "2.0"],
    "decimal": ["CAST(1.5 AS DECIMAL(4,1))", "CAST(-2 AS DECIMAL(9,4))"],
    "text": ["'a'", "'ab'", "''", "'b'"],
    "moment": ["DATE '2023-12-31'", "TIMESTAMP '2023-12-29 18:00:00'"],
    "bool": ["true", "false"],
}
FORMS = {
    "int": [
        "({int} + {int})",
        "({int} * {int})",
        "({int} % {int})",
        "({int} div 3)",
        "abs({int})",
        "length({text})",
        "month({moment})",
        "CAST({real} AS INT)",
        "(SELECT count(*) FROM b z WHERE z.n = {int})",
        "(SELECT max(n) FROM b)",
    ],
    "real": ["({real} + {int})", "({real} * {real})", "({int} / 4)", "round({real}, 0)"],
    "decimal": ["({decimal} + {decimal})", "({decimal} * {int})", "({decimal} - 0.25)"],
    "text": [
        "lower({text})",
        "upper({text})",
        "({text} || {int})",
        "substr({text}, 2, 3)",
        "substr({text}, -2)",
        "strftime('%Y-%m', {moment})",
        "CAST({decimal} AS TEXT)",
    ],
    "moment": ["date({moment})", "date_trunc('day', {moment})"],
    "bool": [
        "({number} {sign} {number})",
        "({number} {sign} {number})",
        "({text} {sign} {text})",
        "({text} {sign} {text} COLLATE NOCASE)",
        "({moment} {sign} {moment})",
        "({moment} {sign} '2023-12-30T06:00:00')",
        "({number} BETWEEN -1 AND 2.5)",
        "({number} IN (1, 2, 1.5))",
        "({int} NOT IN (1, NULL))",
        "({text} IN ('a', 'b', {text}))",
        "({text} LIKE 'a%')",
        "({any} IS NULL)",
        "({bool} AND {bool})",
        "({bool} OR {bool})",
        "(NOT {bool})",
        "({number} IN (SELECT price FROM b WHERE id < 9))",
        "({int} NOT IN (SELECT n FROM b WHERE n > 2))",
        "(({int}, {text}) IN (SELECT n, s FROM b))",
        "EXISTS (SELECT 1 FROM b z WHERE lower(z.s) = {text} AND z.id > 5)",
    ],
}
KEYS = ["{}.n", "{}.small", "{}.f", "{}.price", "{}.rate", "{}.n + 1"]
RANGES = [
    "{near} BETWEEN {far} AND {far}",
    "{far} BETWEEN {near} AND {near}",
    "{near} {order} {far} AND {near} {order} {far}",
    "{far} {order} {near}",
    "{near} = {far} OR {far} = {near}",
    "{near} IS {far} OR ({near} = {far} AND {near} {order} {far}) OR {far} = {near}",
    "{near} = {far} OR {near} BETWEEN {far} AND {far}",
]
ORDERED = [
    KEYS,
    ["{}.s", "{}.t", "{}.s COLLATE NOCASE", "{}.t COLLATE RTRIM"],
    ["{}.ts", "{}.d", "{}.d + 1", "datetime({}.ts, '+6 hours')"],
]
AGGREGATES = [
    "count(*)",
    "count({any})",
    "count(DISTINCT {any})",
    "sum({number})",
    "sum(DISTINCT {int})",
    "avg({int})",
    "min({any})",
    "max({any})",
    "median({real})",
    "sum({int}) FILTER (WHERE {bool})",
]


class Queries:
    """Over the tables a and b."""

    def __init__(self, seed):
        self.chance = random.Random(seed)
        self.tables = []
        self.depth = 0

    def __getitem__(self, kind):
        pick = self.chance.choice
        if kind == "sign":
            return pick(["=", "<>", "<", "<=", ">", ">=", "IS", "IS NOT"])
        kind = {"any": pick(list(COLUMNS)), "number": pick(["int", "real", "decimal"])}.get(
            kind, kind
        )
        if self.depth > 2 or self.chance.random() < 0.3 * self.depth + (kind != "bool") * 0.4:
            if self.chance.random() < 0.2:
                return pick(LITERALS[kind])
            return f"{pick(self.tables)}.{pick(COLUMNS[kind])}"
        shared = ["coalesce({K}, {K})", "CASE WHEN {bool} THEN {K} ELSE {K} END"]
        self.depth += 1
        text = pick(FORMS[kind] + shared).replace("{K}", f"{{{kind}}}").format_map(self)
        self.depth -= 1
        return text

    def maybe(self, likelihood, form):
        return form.format_map(self) if self.chance.random() < likelihood else ""

    def source(self):
        pick = self.chance.choice
        self.tables = ["x"]
        text = pick(["a", "a", "(SELECT * FROM a WHERE id % 3 > 0)", "shared"]) + " x"
        for alias in ["y", "w"][: pick([0, 0, 1, 1, 2])]:
            other = pick(self.tables)
            self.tables.append(alias)
            left, right = pick([(pick(KEYS), pick(KEYS)), ("{}.s", "{}.t"), ("{}.ts", "{}.d")])
            kind = pick(["", "", "LEFT", "LEFT", "RIGHT", "FULL"])
            table = pick(["b", "b", "(SELECT * FROM shared WHERE id < 20)"])
            text += f" {kind} JOIN {table} {alias} ON {left.format(other)}"
            text += f" {pick(['=', '=', '=', 'IS'])} {right.format(alias)}"
            text += self.maybe(0.4, " AND {bool}")
        return text + self.maybe(0.6, " WHERE {bool}")

    def range_join(self):
        """A join or correlated subquery with no equality that holds for all its rows."""
        pick = self.chance.choice
        self.tables = ["x", "y"]
        values = pick(ORDERED)
        parts = {
            "near": lambda: pick(values).format("x"),
            "far": lambda: pick(values).format("y"),
            "order": lambda: pick(["<", "<=", ">", ">="]),
        }
        condition = re.sub(r"{(\w+)}", lambda part: parts[part[1]](), pick(RANGES))
        left, right = pick(["ab", "ba", "aa"])
        if self.chance.random() < 0.4:
            rows = f"FROM {right} y WHERE ({condition}){self.maybe(0.3, ' AND {bool}')}"
            return (
                f"SELECT (SELECT sum(y.id * y.id) {rows}) AS total, (SELECT y.id {rows}) AS one, "
                f"EXISTS (SELECT 1 {rows}) AS found FROM {left} x"
            )
        total = pick(["sum(y.id * y.id)", "group_concat(y.id)"])
        kind = pick(["", "", "LEFT", "LEFT", "RIGHT", "FULL"])
        return (
            f"SELECT x.id, count(*) AS n, {total} AS total "
            f"FROM {left} x {kind} JOIN {right} y ON ({condition})"
            f"{self.maybe(0.3, ' AND {bool}')} GROUP BY 1 ORDER BY 1"
        )

    def next(self):
        """A query, and whether its rows have a fixed order."""
        pick = self.chance.choice
        source = self.source()
        ordered = "JOIN" not in source
        keys = [self["any"] for _ in range(pick([1, 2, 3]))]
        if self.chance.random() < 0.4:
            keys = keys[: pick([0, 1, 2])]
            results = keys + [pick(AGGREGATES).format_map(self) for _ in range(pick([1, 3]))]
            if keys:
                source += " GROUP BY " + ", ".join(str(i + 1) for i in range(len(keys)))
            source += self.maybe(0.2, " HAVING count(*) > 2")
            ordered = False
        else:
            results = keys
        columns = ", ".join(f"{result} AS c{i}" for i, result in enumerate(results))
        text = f"SELECT {self.maybe(0.15, 'DISTINCT')} {columns} FROM {source}"
        if self.chance.random() < 0.15:
            compound = pick(["UNION", "UNION ALL", "INTERSECT", "EXCEPT"])
            text = f"SELECT * FROM ({text}) {compound} SELECT * FROM ({text}) WHERE c0 IS NOT NULL"
            ordered = False
        if self.chance.random() < 0.4:
            directions = ["", " DESC", " NULLS LAST", " DESC NULLS FIRST"]
            text += " ORDER BY " + ", ".join(f"c{i}{pick(directions)}" for i in range(len(results)))
            ordered = True
        if ordered:
            text += pick(["", "", " LIMIT 7", " LIMIT 20 OFFSET 5"])
        return f"WITH shared AS (SELECT * FROM a WHERE id < 60) {text}", ordered
