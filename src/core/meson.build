core_sources = files('buffer.c', 'coded.c', 'error.c', 'image.c', 'jpeg_codes.c', 'pages.c',
  'pass_kinds.c', 'pool.c', 'rows.c', 'text.c')
