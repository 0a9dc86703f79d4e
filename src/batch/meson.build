batch_sources = files(
  'batch.c',
  'encoding.c',
  'gpu_environment.c',
  'inspect.c',
  'job.c',
  'product.c',
  'run.c',
  'schedule_files.c',
  'schedule_streams.c',
  'survey.c',
)
