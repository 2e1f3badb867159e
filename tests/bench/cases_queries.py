"""SQL over CSV."""

from bench.data import Data
from bench.harness import Race, case, duckdb, polars, weir

ROWS = 3_000_000


def query(data: Data, sql: str, polars_steps: str, grouped: bool) -> Race:
    files = {"orders": data.orders(ROWS), "customers": data.customers()}
    sql = sql.format(**{name: f"'{path}'" for name, path in files.items()})
    frames = {name: f"pl.scan_csv('{path}')" for name, path in files.items()}
    ours, ducks, bears = (data.out(f"{name}.csv") for name in ("weir", "duckdb", "polars"))
    return Race(
        weir(ours, "run", "-q", sql, "-e", ours),
        [
            duckdb(ducks, f"COPY ({sql}) TO '{ducks}'"),
            polars(bears, f"{polars_steps.format(**frames)}.sink_csv('{bears}')"),
        ],
        ordered=not grouped,
        float_digits=9 if grouped else None,
        megabytes=None,
    )


@case("filter over CSV", target=2)
def filter_rows(data: Data) -> Race:
    return query(
        data,
        "SELECT id, city, price FROM {orders} WHERE price > 900 AND status = 'shipped'",
        "{orders}.filter(pl.col('price') > 900, pl.col('status') == 'shipped')"
        ".select('id', 'city', 'price')",
        grouped=False,
    )


@case("GROUP BY over CSV", target=1)
def group_rows(data: Data) -> Race:
    return query(
        data,
        "SELECT sku, count(*) AS n, sum(quantity) AS units, sum(price) AS total "
        "FROM {orders} GROUP BY sku",
        "{orders}.group_by('sku')"
        ".agg(n=pl.len(), units=pl.col('quantity').sum(), total=pl.col('price').sum())",
        grouped=True,
    )


@case("join, then GROUP BY", target=1)
def join_and_group(data: Data) -> Race:
    return query(
        data,
        "SELECT c.region, count(*) AS n, sum(o.quantity) AS units FROM {orders} o "
        "JOIN {customers} c ON c.id = o.customer_id GROUP BY c.region",
        "{orders}.join({customers}, left_on='customer_id', right_on='id')"
        ".group_by('region').agg(n=pl.len(), units=pl.col('quantity').sum())",
        grouped=True,
    )
