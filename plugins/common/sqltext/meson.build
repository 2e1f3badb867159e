sqltext = declare_dependency(
  link_with: static_library(
    'sqltext',
    files('script.c', 'path_tables.c'),
    dependencies: plugin_dependencies,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  ),
)
