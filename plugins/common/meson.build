subdir('blocks')
subdir('tunnel')
subdir('layout')
