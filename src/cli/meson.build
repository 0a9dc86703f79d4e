cli_sources = files(
  'apply.c', 'cells.c', 'command.c', 'devices.c', 'escape.c', 'filter.c', 'help.c', 'info.c',
  'kernel.c', 'kernel_file.c', 'message.c', 'number.c', 'options.c', 'progress.c', 'report.c',
  'steps.c', 'text_file.c', 'timing.c', 'values.c',
)

configure_file(
  output: 'version.h',
  configuration: {'GPUFILTER_VERSION': '"@0@"'.format(meson.project_version())},
)
