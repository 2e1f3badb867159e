subdir('blocks')
subdir('tunnel')
