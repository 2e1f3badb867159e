core_sources += files(
  'chunker.c',
  'encoding.c',
  'filter.c',
  'input.c',
  'output.c',
  'replay.c',
)
