# Each plugin's folder adds {'name', 'sources', 'dependencies'} to `modules`. A module is built
# when its feature is not disabled and all its dependencies were found.
modules = []
plugin_dependencies = [weir_api, glib, libm]
common_include = include_directories('common')

subdir('common')
subdir('storage')
subdir('codecs')
subdir('formats')
subdir('databases')
subdir('engines')

subdir('templates')
import('fs').copyfile('packages.ini', install: true, install_dir: plugin_dir)

manifests = []
built = []
left_out = []
foreach module : modules
  name = module['name']
  available = not get_option(name).disabled()
  foreach needed : module.get('dependencies', [])
    available = available and needed.found()
  endforeach
  if not available
    left_out += name
    continue
  endif
  built += name
  shared_object = shared_module(
    name,
    module['sources'],
    name_prefix: '',
    include_directories: common_include,
    dependencies: plugin_dependencies + module.get('dependencies', []),
    gnu_symbol_visibility: 'hidden',
    link_args: ['-Wl,-z,now', '-Wl,-z,defs'],
    install: true,
    install_dir: plugin_dir,
  )
  manifests += custom_target(
    name + '.json',
    output: name + '.json',
    command: [weir, 'plugins', 'manifest', shared_object],
    capture: true,
    build_by_default: true,
    install: true,
    install_dir: plugin_dir,
  )
endforeach
summary({'built': built, 'left out': left_out}, section: 'Plugins', list_sep: ', ')
