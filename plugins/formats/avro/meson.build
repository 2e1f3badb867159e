modules += {
  'name': 'avro',
  'sources': files(
    'codec.c',
    'container.c',
    'decode.c',
    'encode.c',
    'plugin.c',
    'reader.c',
    'spell.c',
    'types.c',
    'writer.c',
  ),
  'dependencies': [
    jansson,
    dependency('libisal', required: get_option('avro')),
    blocks['deflate'],
    blocks['snappy'],
    blocks['zstd'],
    blocks['bzip2'],
    blocks['xz'],
  ],
}
