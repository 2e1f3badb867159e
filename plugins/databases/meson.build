subdir('sqlite')
subdir('postgresql')
subdir('mysql')
