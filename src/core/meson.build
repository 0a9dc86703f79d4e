core_sources = files('error.c', 'image.c', 'rows.c')
