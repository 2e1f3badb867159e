modules += {
  'name': 'json',
  'sources': files('plugin.c', 'reader.c', 'writer.c'),
  'dependencies': [common_jsonrows],
}
