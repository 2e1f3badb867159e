# A vendor drops CSV files into a folder, sometimes late and sometimes twice. Each is loaded into
# PostgreSQL exactly once, and rows that do not fit are set aside.
sources:
  drop:
    url: ${DROP_FOLDER}/*.csv
    incremental: true
    min_age: 2m
    columns: {amount: "decimal(10,2)"}
query: SELECT *, _file AS source_file FROM "drop"
checks: {not_null: [id]}
sinks:
  warehouse: {url: "${WAREHOUSE_URL}", table: vendor_orders, create: true}
on_error: skip
max_errors: 100
error_log: out/vendor-rejected.jsonl
retries: 3
timeout: 30m
