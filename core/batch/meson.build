core_sources += files(
  'buffer.c',
  'error.c',
)
core_sources += files(
  'arrow_bytes.c',
  'arrow_export.c',
  'arrow_fixed.c',
  'arrow_import.c',
  'arrow_span.c',
  'arrow_type.c',
  'foreign.c',
  'mend_text.c',
  'nest.c',
  'unnest.c',
)
