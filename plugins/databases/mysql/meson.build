modules += {
  'name': 'mysql',
  'sources': files('connect.c', 'exchange.c', 'plugin.c', 'reader.c', 'types.c', 'writer.c'),
  'dependencies': [
    common_sqldb,
    common_tunnel,
    dependency('libmariadb', version: '>= 3.2', required: get_option('mysql'), include_type: 'system'),
  ],
}
