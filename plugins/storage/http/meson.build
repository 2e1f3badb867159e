modules += {
  'name': 'http',
  'sources': files('http.c', 'paging.c', 'webhook.c'),
  'dependencies': [common_http],
}
