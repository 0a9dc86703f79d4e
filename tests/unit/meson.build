unit_tests = [
  'gpu_scan',
  'plan',
  'deflate_runs',
  'exif',
  'losses',
  'png_fast',
  'jpeg_fast',
  'jpeg_scan',
  'splitter',
  'kernel_text',
  'batch_parts',
  'schedule',
  'resident',
  'values',
  'fast_paths',
  'kernels',
  'pipeline',
  'pool',
]

foreach name : unit_tests
  test(name,
    executable('test_' + name, 'test_' + name + '.c', dependencies: internals, build_by_default: false),
    protocol: 'tap',
    timeout: 900,
  )
endforeach

# It brings its own cudaMalloc(), so it needs CUDA's headers and no GPU.
if has_cuda
  test('gpu_memory',
    executable('test_gpu_memory', 'test_gpu_memory.c', '../../cuda/memory.c',
      c_args: cuda_flags,
      include_directories: includes,
      dependencies: system_dependencies,
      build_by_default: false,
    ),
    protocol: 'tap',
  )
endif

# The program with a stand-in for the GPU, so that the resident can be tested on any machine.
executable('gpufilter_stand_in', 'stand_in_gpu.c', meson.project_source_root() / 'src/main.c',
  dependencies: internals)
