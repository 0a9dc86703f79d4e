engine_sources = files(
  'budget.c',
  'cost.c',
  'devices.c',
  'gpu_start.c',
  'machine.c',
  'runner.c',
)
