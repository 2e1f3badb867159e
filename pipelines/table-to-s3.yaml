# Adds a table's new rows to a Parquet data set on S3, with a folder for each day.
sources:
  events: {url: "${WAREHOUSE_URL}", table: events, cursor: id, lookback: 1000}
query: SELECT *, CAST(happened_at AS DATE) AS day FROM events
sinks:
  lake:
    url: s3://${BUCKET}/events
    format: parquet
    partition_by: [day]
    max_file_size: 256MB
    existing: append
