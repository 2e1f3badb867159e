modules += {
  'name': 'postgresql',
  'sources': files(
    'connect.c',
    'decode.c',
    'encode.c',
    'exchange.c',
    'plugin.c',
    'reader.c',
    'snapshot.c',
    'types.c',
    'writer.c',
  ),
  'dependencies': [
    common_sqldb,
    common_tunnel,
    dependency('libpq', version: '>= 14', required: get_option('postgresql')),
  ],
}
