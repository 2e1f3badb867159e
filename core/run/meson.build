core_sources += files(
  'context.c',
  'messages.c',
  'parallel.c',
  'rejects.c',
  'run.c',
  'shared.c',
  'spool_store.c',
  'url.c',
)
