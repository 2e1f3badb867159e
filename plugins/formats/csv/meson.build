modules += {
  'name': 'csv',
  'sources': files(
    'cutter.c',
    'decode.c',
    'detect.c',
    'dialect.c',
    'plugin.c',
    'quoting.c',
    'reader.c',
    'record.c',
    'scan_avx2.c',
    'writer.c',
  ),
  'dependencies': [layout],
}
