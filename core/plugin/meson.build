core_sources += files(
  'manifest.c',
  'module.c',
  'options.c',
  'registry.c',
  'settings.c',
)
