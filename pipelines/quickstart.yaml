# Reads a CSV file, keeps a typed Parquet copy, and prints the takings of each region.
#   weir run pipelines/quickstart.yaml --var least=100
vars: {least: 0}
sources:
  orders: {url: data/orders.csv, columns: {amount: "decimal(10,2)"}}
checks: {min_rows: 1, unique: [id]}
sinks:
  copy: out/orders.parquet
  summary:
    url: "-"
    query: |
      SELECT region, count(*) AS orders, sum(amount) AS takings
      FROM orders WHERE amount >= :least GROUP BY region ORDER BY takings DESC
