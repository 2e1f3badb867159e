sheets = declare_dependency(
  link_with: static_library(
    'sheets',
    files('book.c', 'numbers.c', 'range.c', 'sheet_reader.c', 'sheet_table.c'),
    include_directories: common_include,
    dependencies: plugin_dependencies,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  ),
  dependencies: layout,
)
