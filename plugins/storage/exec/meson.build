modules += {'name': 'exec', 'sources': files('exec.c')}
