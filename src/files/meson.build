files_sources = files(
  'claims.c',
  'contents.c',
  'find.c',
  'input.c',
  'key.c',
  'naming.c',
  'outfile.c',
  'path.c',
  'place.c',
  'template.c',
  'temporary.c',
)
