# Each entry names test_NAME.c, and lists what it needs besides the core.
unit_tests = {
  'typer': [],
  'values': [],
  'arrow': [],
  'json_rows': [common_jsonrows],
  'blocks': [
    blocks['snappy'], blocks['deflate'], blocks['zstd'], blocks['brotli'], blocks['lz4'],
    blocks['bzip2'], blocks['xz'],
  ],
}

foreach name, needs : unit_tests
  available = true
  foreach needed : needs
    available = available and needed.found()
  endforeach
  if not available
    message('The unit test', name, 'is left out, since a library that it needs is missing')
    continue
  endif
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    include_directories: common_include,
    dependencies: [core_internals] + needs,
  )
  test(name, program, protocol: 'tap', timeout: 120)
endforeach
