plan_sources = files(
  'builder.c',
  'cache.c',
  'convolution.c',
  'geometry.c',
  'limits.c',
  'plan.c',
  'recipe.c',
  'resample.c',
  'samples.c',
  'view.c',
)
