# liblzo2 is under the GPL, so a build may leave it out and still read every other file.
lzo = dependency('lzo2', required: get_option('orc_lzo'))
orc_lzo = lzo.found() ? [declare_dependency(compile_args: '-DHAVE_LZO', dependencies: lzo)] : []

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
  'dependencies': orc_lzo + [
    blocks['deflate'],
    blocks['snappy'],
    blocks['lz4'],
    blocks['zstd'],
    blocks['brotli'],
  ],
}
