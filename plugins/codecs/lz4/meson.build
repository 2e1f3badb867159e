modules += {
  'name': 'lz4',
  'sources': files('lz4.c'),
  'dependencies': [dependency('liblz4', required: get_option('lz4'))],
}
