# These link only with clang; tests/fuzz/run builds and runs them.
fuzz_targets = [
  'bmp',
  'containers',
  'exif',
  'frames',
  'icc',
  'jpeg',
  'kernel',
  'metadata',
  'png',
  'pnm',
  'resident',
  'splitter',
  'template',
  'values',
]

foreach name : fuzz_targets
  executable('fuzz_' + name, 'fuzz_' + name + '.c',
    dependencies: internals,
    link_args: '-fsanitize=fuzzer',
    build_by_default: false,
  )
endforeach
