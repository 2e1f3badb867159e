modules += {
  'name': 's3',
  'sources': files('s3.c'),
  'dependencies': [common_aws, common_objects],
}
