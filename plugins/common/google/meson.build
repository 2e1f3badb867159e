libcrypto = dependency('libcrypto', version: '>= 1.1.1', required: false)

common_google = dependency('', required: false)
if common_http.found() and libcrypto.found()
  common_google = declare_dependency(
    link_with: static_library(
      'google',
      files('google.c', 'jwt.c'),
      include_directories: common_include,
      dependencies: plugin_dependencies + [common_http, libcrypto],
      gnu_symbol_visibility: 'hidden',
      build_by_default: false,
    ),
    dependencies: [common_http, libcrypto],
  )
endif
