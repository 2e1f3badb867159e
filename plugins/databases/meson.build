subdir('sqlite')
subdir('postgresql')
