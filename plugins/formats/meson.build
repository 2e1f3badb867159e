subdir('json')
subdir('csv')
