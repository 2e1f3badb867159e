modules += {
  'name': 'bzip2',
  'sources': files('bzip2.c'),
  'dependencies': [blocks['bzip2']],
}
