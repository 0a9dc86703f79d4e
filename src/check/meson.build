check_sources = files('case.c', 'check.c', 'families.c', 'pixels.c')
