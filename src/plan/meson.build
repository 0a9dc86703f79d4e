plan_sources = files(
  'builder.c',
  'convolution.c',
  'geometry.c',
  'plan.c',
  'recipe.c',
  'resample.c',
  'samples.c',
  'view.c',
)
