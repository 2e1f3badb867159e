modules += {
  'name': 'gcs',
  'sources': files('gcs.c'),
  'dependencies': [common_google, common_objects],
}
