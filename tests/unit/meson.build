unit_tests = [
  'gpu_scan',
  'plan',
  'deflate_runs',
  'exif',
  'jpeg_scan',
  'splitter',
  'kernel_text',
  'batch_parts',
  'schedule',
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
