modules += {
  'name': 'gzip',
  'sources': files('gzip.c'),
  'dependencies': [dependency('libisal', required: get_option('gzip'))],
}
