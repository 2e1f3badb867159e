modules += {
  'name': 'azure',
  'sources': files('account.c', 'azure.c', 'identity.c', 'shared_key.c'),
  'dependencies': [common_objects],
}
