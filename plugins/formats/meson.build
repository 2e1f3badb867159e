subdir('json')
subdir('csv')
subdir('yaml')
