# What plugin authors and shells need, and the documents that the program writes of itself.
install_subdir('../core/include/weir', install_dir: get_option('includedir'))
import('pkgconfig').generate(
  name: 'weir',
  description: 'The plugin API of weir',
  libraries: ['-L${libdir}', '-lweir'],
  variables: {'plugindir': '${libdir}/weir'},
)

described = {
  'man': ['weir.1', get_option('mandir') / 'man1'],
  'plugins-man': ['weir-plugins.7', get_option('mandir') / 'man7'],
  'bash': ['weir', get_option('datadir') / 'bash-completion/completions'],
  'zsh': ['_weir', get_option('datadir') / 'zsh/vendor-completions'],
  'schema': ['pipeline.schema.json', get_option('datadir') / 'weir'],
}
foreach kind, place : described
  custom_target(
    'describe-' + kind,
    output: place[0],
    command: [weir, 'describe', kind],
    env: {'WEIR_PLUGIN_PATH': '', 'XDG_DATA_HOME': meson.current_build_dir()},
    depends: manifests,
    capture: true,
    install: true,
    install_dir: place[1],
  )
endforeach
