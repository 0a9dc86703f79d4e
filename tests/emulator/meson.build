# The program with the GPU's backend and codec kernels compiled for the host, so that they are
# tested on machines without a GPU, and under the sanitizers. ThreadSanitizer cannot follow it.
sanitizers = get_option('b_sanitize')
if (host_machine.cpu_family() != 'x86_64' or 'thread' in sanitizers
    or not find_program('c++', required: false).found())
  subdir_done()
endif

root = meson.project_source_root()
emulator_flags = [
  '-xc++', '-std=c++17', '-O1', '-g', '-fPIC', '-fno-exceptions', '-fno-strict-aliasing',
  '-I' + meson.current_source_dir(), '-I' + root, '-I' + root / 'src',
  '-include', meson.current_source_dir() / 'language.cuh',
]
if sanitizers not in ['none', '']
  emulator_flags += ['-fsanitize=' + sanitizers, '-fno-sanitize=function,vptr', '-fno-sanitize-recover=all']
endif
emulated_kernels = []
foreach path : codec_kernel_files
  name = path.underscorify()
  emulated_kernels += custom_target('emulated_' + name,
    input: root / 'cuda' / path + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: [cc.cmd_array(), emulator_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

emulated = executable('gpufilter_emulated',
  'blocks.c', 'passes.c', root / 'src/main.c', gpu_host_sources, emulated_kernels,
  dependencies: internals,
  build_by_default: false,
)
# This has tests/run build it for the command tests.
test('emulator', emulated, args: '--list-devices')
