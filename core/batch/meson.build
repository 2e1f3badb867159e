core_sources += files(
  'buffer.c',
  'error.c',
)
