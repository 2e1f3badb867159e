modules += {'name': 'file', 'sources': files('file.c', 'input.c', 'output.c', 'stream.c')}
