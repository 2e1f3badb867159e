core_sources += files(
  'arguments.c',
  'builder.c',
  'check.c',
  'db.c',
  'help.c',
  'import.c',
  'inspect.c',
  'main.c',
  'plugins.c',
  'prompt.c',
  'run.c',
  'state.c',
)
