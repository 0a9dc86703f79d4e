project('gpufilter', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 1.0.1',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'],
)

cc = meson.get_compiler('c')

# No contraction: a fused multiply-add happens only where fmaf() is written, on every device.
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-ffp-contract=off', '-fno-math-errno',
  '-Wshadow', '-Wvla', '-Wformat=2', '-Wmissing-prototypes', '-Wstrict-prototypes',
  '-Wno-unused-parameter', '-Werror=switch',
  language: 'c',
)

includes = include_directories('.', 'src')
system_dependencies = [dependency('threads'), dependency('iconv'), cc.find_library('m')]

subdir('src/core')
subdir('src/plan')
subdir('src/cpu')
subdir('cuda')
subdir('src/check')
subdir('src/codec')
subdir('src/files')
subdir('src/engine')
subdir('src/resident')
subdir('src/batch')
subdir('src/cli')

all_dependencies = system_dependencies + gpu_dependencies + codec_dependencies
internals = declare_dependency(
  link_with: static_library('gpufilter',
    core_sources, plan_sources, cpu_sources, gpu_sources, check_sources, codec_sources,
    files_sources, engine_sources, resident_sources, batch_sources, cli_sources,
    link_with: cpu_kernels,
    include_directories: includes,
    dependencies: all_dependencies,
  ),
  include_directories: includes,
  dependencies: all_dependencies,
)

executable('gpufilter', 'src/main.c', dependencies: internals, install: true)

subdir('samples')
subdir('man')
subdir('tests/unit')
subdir('tests/emulator')
subdir('tests/fuzz')
