modules += {
  'name': 'yaml',
  'sources': files('plugin.c', 'reader.c', 'scalars.c', 'translator.c', 'writer.c'),
  'dependencies': [common_jsonrows, dependency('yaml-0.1', required: get_option('yaml'))],
}
