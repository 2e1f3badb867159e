common_ipc = dependency('', required: false)
if blocks['lz4'].found() and blocks['zstd'].found()
  ipc_codecs = [blocks['lz4'], blocks['zstd']]
  common_ipc = declare_dependency(
    link_with: static_library(
      'ipc',
      files('batch.c', 'decoder.c', 'encoder.c', 'flat.c', 'reader.c', 'schema.c', 'store.c'),
      include_directories: common_include,
      dependencies: plugin_dependencies + ipc_codecs,
      gnu_symbol_visibility: 'hidden',
      build_by_default: false,
    ),
    dependencies: ipc_codecs,
  )
endif
