modules += {'name': 'json', 'sources': files('plugin.c', 'writer.c')}
