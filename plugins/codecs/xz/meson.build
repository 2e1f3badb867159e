modules += {
  'name': 'xz',
  'sources': files('xz.c'),
  'dependencies': [blocks['xz']],
}
