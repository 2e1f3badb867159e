subdir('json')
subdir('csv')
subdir('yaml')
subdir('xml')
