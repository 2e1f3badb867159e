libcurl = dependency('libcurl', version: '>= 7.85', required: false)

common_http = dependency('', required: false)
if libcurl.found()
  common_http = declare_dependency(
    link_with: static_library(
      'http',
      files(
        'client.c',
        'credential.c',
        'download.c',
        'request.c',
        'spool.c',
        'transfer.c',
        'url.c',
        'xml.c',
      ),
      dependencies: plugin_dependencies + [libcurl, jansson],
      gnu_symbol_visibility: 'hidden',
      build_by_default: false,
    ),
    dependencies: [libcurl, jansson],
  )
endif
