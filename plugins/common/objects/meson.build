common_objects = dependency('', required: false)
if common_http.found()
  common_objects = declare_dependency(
    link_with: static_library(
      'objects',
      files('store.c', 'upload.c'),
      include_directories: common_include,
      dependencies: plugin_dependencies + [common_http],
      gnu_symbol_visibility: 'hidden',
      build_by_default: false,
    ),
    dependencies: common_http,
  )
endif
