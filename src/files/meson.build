files_sources = files(
  'inputs.c',
  'key.c',
  'naming.c',
  'outfile.c',
  'path.c',
  'place.c',
  'source.c',
  'template.c',
  'temporary.c',
)
