# Follows an API's pages, and keeps a SQLite table level with it.
sources:
  tickets:
    url: ${API_URL}/tickets
    bearer_token: ${API_TOKEN}
    row_path: /items
    next_path: /next
query: SELECT id, subject, requester ->> 'email' AS email, updated_at FROM tickets
checks: {min_rows: 1}
sinks:
  local: {url: "sqlite:///${DATABASE:-tickets.db}", table: tickets, mode: upsert, key: [id], create: true}
