files_sources = files(
  'attributes.c',
  'backup.c',
  'claims.c',
  'contents.c',
  'find.c',
  'input.c',
  'key.c',
  'list.c',
  'naming.c',
  'outfile.c',
  'path.c',
  'place.c',
  'rivals.c',
  'selection.c',
  'template.c',
  'temporary.c',
)
if codec_config.has('ARCHIVE_BUILT')
  files_sources += files('tar.c')
endif
