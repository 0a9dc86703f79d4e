batch_sources = files(
  'batch.c',
  'feed_files.c',
  'feed_streams.c',
  'inspect.c',
  'job.c',
  'layout.c',
  'output.c',
  'run.c',
  'scheduler.c',
  'storage.c',
  'survey.c',
  'twins.c',
)
