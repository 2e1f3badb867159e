modules += {
  'name': 'zstd',
  'sources': files('zstd.c'),
  'dependencies': [dependency('libzstd', required: get_option('zstd'))],
}
