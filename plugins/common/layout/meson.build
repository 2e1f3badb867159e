layout = declare_dependency(
  link_with: static_library(
    'layout',
    files('header.c', 'layout.c', 'sample.c'),
    dependencies: plugin_dependencies,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  ),
)
