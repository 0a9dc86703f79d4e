files_sources = files(
  'attributes.c',
  'backup.c',
  'claims.c',
  'key.c',
  'naming.c',
  'outfile.c',
  'path.c',
  'place.c',
  'rivals.c',
  'template.c',
  'temporary.c',
  'inputs/contents.c',
  'inputs/find.c',
  'inputs/input.c',
  'inputs/list.c',
  'inputs/selection.c',
)
if codec_config.has('ARCHIVE_BUILT')
  files_sources += files('tar.c')
endif
