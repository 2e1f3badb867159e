modules += {
  'name': 'display',
  'sources': files('escape.c', 'grid.c', 'html.c', 'plugin.c'),
}
