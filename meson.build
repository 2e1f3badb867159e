project(
  'weir',
  'c',
  'cpp',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>= 1.0',
  default_options: [
    'c_std=c11',
    'cpp_std=c++17',
    'buildtype=release',
    'warning_level=2',
    'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DWEIR_VERSION="@0@"'.format(meson.project_version()),
  '-fno-strict-aliasing',
  '-fno-plt',
  '-fno-semantic-interposition',
  '-Wshadow',
  '-Wvla',
  '-Wmissing-prototypes',
  '-Wno-missing-field-initializers',
  language: 'c',
)

glib = dependency('glib-2.0', version: '>= 2.74')
jansson = dependency('jansson')
libm = cc.find_library('m')
plugin_dir = get_option('libdir') / 'weir'

subdir('core')
weir = executable(
  'weir',
  'core/cli/weir.c',
  include_directories: core_include,
  link_with: libweir,
  install_rpath: '$ORIGIN/..' / get_option('libdir'),
  install: true,
)
subdir('plugins')
subdir('sdk')
subdir('tests/unit')
