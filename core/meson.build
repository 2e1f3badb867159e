api_include = include_directories('include')
core_include = include_directories('.', 'include')

core_sources = []
core_dependencies = [
  glib,
  jansson,
  libm,
  cc.find_library('ltdl'),
  dependency('yaml-0.1'),
  dependency('uchardet'),
  dependency('sqlite3'),
  dependency('libedit'),
  dependency('libxxhash'),
]

# Each folder uses only those above it.
subdir('batch')
subdir('plugin')
subdir('run')
subdir('io')
subdir('table')
subdir('exec')
subdir('state')
subdir('pipeline')
subdir('kit')
subdir('cli')

# Unit tests link this, to reach what libweir hides.
core_objects = static_library(
  'core',
  core_sources,
  include_directories: core_include,
  dependencies: core_dependencies,
  gnu_symbol_visibility: 'hidden',
)
core_internals = declare_dependency(
  link_with: core_objects,
  include_directories: core_include,
  dependencies: core_dependencies,
)

libweir = shared_library(
  'weir',
  link_whole: core_objects,
  dependencies: core_dependencies,
  link_args: ['-static-libstdc++', '-Wl,--exclude-libs,libstdc++.a', '-Wl,-Bsymbolic-functions'],
  soversion: 1,
  install: true,
)
weir_api = declare_dependency(link_with: libweir, include_directories: api_include)
