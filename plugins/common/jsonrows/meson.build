common_jsonrows = declare_dependency(
  link_with: static_library(
    'jsonrows',
    files(
      'cell_rows.c',
      'decoder.c',
      'lines.c',
      'row_path.c',
      'scan.c',
      'scan_avx2.c',
      'scan_portable.c',
      'walker.c',
    ),
    dependencies: plugin_dependencies,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  ),
)
