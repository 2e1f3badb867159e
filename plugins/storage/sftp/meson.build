modules += {
  'name': 'sftp',
  'sources': files('input.c', 'listing.c', 'output.c', 'requests.c', 'sftp.c'),
  'dependencies': [common_tunnel],
}
