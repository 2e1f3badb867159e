modules += {
  'name': 'xlsx',
  'sources': files(
    'cell_writer.c',
    'markup.c',
    'part.c',
    'plugin.c',
    'workbook.c',
    'worksheet.c',
    'writer.c',
    'zip_writer.c',
  ),
  'dependencies': [
    sheets,
    dependency('libzip', required: get_option('xlsx')),
    dependency('libisal', required: get_option('xlsx')),
    dependency('zlib', required: get_option('xlsx')),
  ],
}
