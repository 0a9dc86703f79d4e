core_sources = files('buffer.c', 'error.c', 'image.c', 'pool.c', 'rows.c')
