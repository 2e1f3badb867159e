modules += {
  'name': 'sqlite',
  'sources': files('connection.c', 'plugin.c', 'reader.c', 'shared.c', 'types.c', 'writer.c'),
  'dependencies': [
    common_sqldb,
    dependency('sqlite3', version: '>= 3.37', required: get_option('sqlite')),
  ],
}
