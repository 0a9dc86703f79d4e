cli_sources = files(
  'apply.c',
  'cells.c',
  'command.c',
  'devices.c',
  'environment.c',
  'escape.c',
  'help.c',
  'info.c',
  'kernel.c',
  'kernel_file.c',
  'message.c', 'metadata.c',
  'narrator.c',
  'number.c',
  'options.c',
  'process.c',
  'progress.c',
  'report.c',
  'run.c',
  'steps.c',
  'text_file.c',
  'timing.c',
  'values.c',
)

configure_file(
  output: 'version.h',
  configuration: {'GPUFILTER_VERSION': '"@0@"'.format(meson.project_version())},
)
