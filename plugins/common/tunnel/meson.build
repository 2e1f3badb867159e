libssh = dependency('libssh', version: '>= 0.9', required: false)
libcurl = dependency('libcurl', version: '>= 7.85', required: false)

common_tunnel = dependency('', required: false)
if libssh.found() and libcurl.found()
  common_tunnel = declare_dependency(
    link_with: static_library(
      'tunnel',
      files('dial.c', 'login.c', 'relay.c', 'session.c', 'tunnel.c'),
      dependencies: plugin_dependencies + [libssh, libcurl],
      gnu_symbol_visibility: 'hidden',
      build_by_default: false,
    ),
    dependencies: [libssh, libcurl],
  )
endif
