modules += {
  'name': 'orc',
  'sources': files(
    'clock.c',
    'columns.c',
    'footer.c',
    'reader.c',
    'runs.c',
    'schema.c',
    'stream.c',
    'stripe.c',
    'survey.c',
    'values.c',
  ),
  'dependencies': [
    blocks['deflate'],
    blocks['snappy'],
    blocks['lz4'],
    blocks['lzo'],
    blocks['zstd'],
    blocks['brotli'],
  ],
}
