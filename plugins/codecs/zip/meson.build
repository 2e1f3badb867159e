modules += {
  'name': 'zip',
  'sources': files('zip.c'),
  'dependencies': [dependency('libzip', required: get_option('zip'))],
}
