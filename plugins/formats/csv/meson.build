modules += {
  'name': 'csv',
  'sources': files(
    'cutter.c',
    'decode.c',
    'detect.c',
    'dialect.c',
    'gaps.c',
    'plugin.c',
    'quoting.c',
    'reader.c',
    'record.c',
    'scan_avx2.c',
    'trial.c',
    'writer.c',
  ),
  'dependencies': [layout],
}
