core_sources += files(
  'chunker.c',
  'encoding.c',
  'filter.c',
  'input.c',
  'output.c',
  'records.c',
  'replay.c',
)
