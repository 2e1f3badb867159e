# What `weir plugins new` copies. The program finds it beside the bundled plugins.
foreach name : ['source.c', 'source.md', 'format.c', 'format.md', 'sink.c', 'sink.md', 'build.meson']
  import('fs').copyfile(name, install: true, install_dir: plugin_dir / 'templates')
endforeach
