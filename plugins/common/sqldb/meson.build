sqldb_library = static_library(
  'sqldb',
  files(
    'config.c',
    'connection.c',
    'fit.c',
    'isolate.c',
    'layout.c',
    'load.c',
    'merge.c',
    'phrases.c',
    'replace.c',
    'result.c',
    'server.c',
    'session.c',
    'sink.c',
    'source.c',
    'state.c',
    'statements.c',
    'table.c',
    'tabbed.c',
  ),
  include_directories: common_include,
  dependencies: plugin_dependencies,
  gnu_symbol_visibility: 'hidden',
  build_by_default: false,
)
# A module that uses the options of server.c needs common_tunnel too.
common_sqldb = declare_dependency(link_with: sqldb_library)
