batch_sources = files(
  'batch.c',
  'feed_files.c',
  'feed_streams.c',
  'groups.c',
  'inspect.c',
  'job.c',
  'overlays.c',
  'replay.c',
  'rounds.c',
  'run.c',
  'scheduler.c',
  'survey.c',
  'containers/feed.c',
  'containers/sequence.c',
  'outputs/layout.c',
  'outputs/originals.c',
  'outputs/output.c',
  'outputs/storage.c',
  'outputs/twins.c',
)
if codec_config.has('ARCHIVE_BUILT')
  batch_sources += files('containers/archive.c', 'containers/member.c')
else
  batch_sources += files('containers/no_archive.c')
endif
