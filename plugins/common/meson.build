subdir('blocks')
