core_sources = files('error.c', 'image.c', 'pool.c', 'rows.c')
