core_sources += files(
  'checkpoint.c',
  'cursor.c',
  'cursor_key.c',
  'keeper.c',
  'ledger.c',
  'store.c',
)
