subdir('sqlite')
