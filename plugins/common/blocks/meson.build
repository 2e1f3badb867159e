# A module lists the codecs that it uses: 'dependencies': [blocks['snappy'], blocks['zstd']].
block_libraries = {
  'snappy': [dependency('snappy', required: false)],
  'deflate': [dependency('libdeflate', required: false)],
  'zstd': [dependency('libzstd', required: false)],
  'brotli': [
    dependency('libbrotlidec', required: false),
    dependency('libbrotlienc', required: false),
  ],
  'lz4': [dependency('liblz4', required: false)],
  'lzo': [],
  'bzip2': [cc.find_library('bz2', has_headers: 'bzlib.h', required: false)],
  'xz': [dependency('liblzma', required: false)],
}

block_calls = static_library(
  'blocks',
  'blocks.c',
  dependencies: plugin_dependencies,
  gnu_symbol_visibility: 'hidden',
  build_by_default: false,
)

blocks = {}
foreach codec, libraries : block_libraries
  available = true
  foreach needed : libraries
    available = available and needed.found()
  endforeach
  if not available
    blocks += {codec: dependency('', required: false)}
    continue
  endif
  codec_library = static_library(
    'blocks_' + codec,
    codec + '.c',
    dependencies: plugin_dependencies + libraries,
    gnu_symbol_visibility: 'hidden',
    build_by_default: false,
  )
  blocks += {
    codec: declare_dependency(link_with: [codec_library, block_calls], dependencies: libraries),
  }
endforeach
