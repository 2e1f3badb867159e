modules += {
  'name': 'xls',
  'sources': files('cells.c', 'globals.c', 'plugin.c', 'records.c'),
  'dependencies': [sheets, dependency('libgsf-1', required: get_option('xls'))],
}
