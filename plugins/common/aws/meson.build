common_aws = dependency('', required: false)
if common_http.found()
  common_aws = declare_dependency(
    link_with: static_library(
      'aws',
      files('aws.c', 'chain.c', 'profile.c', 'roles.c', 'sigv4.c'),
      include_directories: common_include,
      dependencies: plugin_dependencies + [common_http],
      gnu_symbol_visibility: 'hidden',
      build_by_default: false,
    ),
    dependencies: [common_http],
  )
endif
