# Every hour, copies what has changed in a shop's MySQL tables to PostgreSQL.
sources:
  shop:
    url: ${SHOP_URL}
    cursor: updated_at
    lookback: 10m
    tables:
      - "shop_*"
      - {name: shop_countries, key: [code]}
sinks:
  warehouse: {url: "${WAREHOUSE_URL}", table: "{table}", mode: upsert, key: [id], create: true}
retries: 3
timeout: 50m
metrics_file: out/shop.prom
