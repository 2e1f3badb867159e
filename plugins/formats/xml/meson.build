modules += {
  'name': 'xml',
  'sources': files(
    'detect.c',
    'names.c',
    'outline.c',
    'parser.c',
    'plugin.c',
    'reader.c',
    'record.c',
    'repeats.c',
    'writer.c',
  ),
  'dependencies': [common_jsonrows, dependency('libxml-2.0', required: get_option('xml'))],
}
