core_sources += files(
  'byte_checks.c',
  'fixtures.c',
  'kit.c',
  'option_checks.c',
  'row_checks.c',
  'trial.c',
)
