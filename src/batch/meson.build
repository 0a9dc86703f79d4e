batch_sources = files(
  'batch.c',
  'containers/feed.c',
  'feed_files.c',
  'feed_streams.c',
  'groups.c',
  'inspect.c',
  'job.c',
  'layout.c',
  'originals.c',
  'output.c',
  'overlays.c',
  'replay.c',
  'rounds.c',
  'run.c',
  'scheduler.c',
  'containers/sequence.c',
  'storage.c',
  'survey.c',
  'twins.c',
)
if codec_config.has('ARCHIVE_BUILT')
  batch_sources += files('containers/archive.c', 'containers/member.c')
else
  batch_sources += files('containers/no_archive.c')
endif
