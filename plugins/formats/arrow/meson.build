modules += {
  'name': 'arrow',
  'sources': files('plugin.c', 'reader.c', 'writer.c'),
  'dependencies': [common_ipc],
}
