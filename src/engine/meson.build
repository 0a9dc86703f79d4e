engine_sources = files(
  'budget.c',
  'chooser.c',
  'cost.c',
  'device.c',
  'engine.c',
  'gpu_start.c',
  'machine.c',
  'pace.c',
)
