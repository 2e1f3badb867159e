# Compares orders with the bank's payments. The workbook of differences is written in any case, and
# the run exits 2 if there are some, so that cron sends mail.
sources:
  orders: {url: data/orders.csv, columns: {amount: "decimal(10,2)"}}
  payments: {url: "${PAYMENTS}", columns: {amount: "decimal(10,2)"}}
query: |
  WITH paid AS (SELECT order_id, sum(amount) AS amount FROM payments GROUP BY order_id)
  SELECT coalesce(o.id, p.order_id) AS order_id, o.amount AS ordered, p.amount AS paid
  FROM orders o FULL JOIN paid p ON p.order_id = o.id
  WHERE o.amount IS NOT p.amount
  ORDER BY 1
checks:
  no_differences: {max_rows: 0, publish: true}
sinks:
  differences: out/differences-${today}.xlsx
