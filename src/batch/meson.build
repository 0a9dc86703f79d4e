batch_sources = files(
  'batch.c',
  'feed_files.c',
  'feed_streams.c',
  'inspect.c',
  'job.c',
  'output.c',
  'run.c',
  'scheduler.c',
  'storage.c',
  'survey.c',
)
