cpu_sources = files(
  'cpu.c',
  'kernels/kernels.c',
  'pipeline.c',
  'reference/box.c',
  'reference/nonlinear.c',
  'reference/passes.c',
  'reference/task.c',
  'scheduler.c',
  'sweeps/bilateral.c',
  'sweeps/border.c',
  'sweeps/box.c',
  'sweeps/convolution.c',
  'sweeps/fourier.c',
  'sweeps/lerp.c',
  'sweeps/measure.c',
  'sweeps/order.c',
  'sweeps/order_3x3.c',
  'sweeps/pixels.c',
  'sweeps/remap.c',
  'sweeps/resample.c',
  'sweeps/rotate.c',
  'sweeps/taps.c',
)

# Only these files are compiled with wider instructions, and the processor is asked before they run.
common_kernels = files(
  'kernels/bilateral.c', 'kernels/channels.c', 'kernels/median.c', 'kernels/order.c',
  'kernels/box.c', 'kernels/fourier.c', 'kernels/order_3x3.c', 'kernels/samples.c',
  'kernels/tone.c',
)
portable_kernels = files(
  'kernels/portable/resample.c', 'kernels/portable/rotate.c', 'kernels/portable/sums.c',
)
kernel_sets = {'portable': [portable_kernels, []]}
if host_machine.cpu_family() == 'x86_64'
  x86_kernels = files(
    'kernels/x86/floats.c', 'kernels/x86/pixels.c', 'kernels/x86/resample.c',
    'kernels/x86/rotate.c', 'kernels/x86/sums.c',
  )
  kernel_sets += {
    'avx2': [x86_kernels, ['-mavx2', '-mfma']],
    'avx512': [
      x86_kernels,
      ['-mfma', '-mavx512bw', '-mavx512dq', '-mavx512vl', '-mavx512vbmi', '-mavx512vnni'],
    ],
  }
elif host_machine.cpu_family() == 'aarch64'
  arm_kernels = files(
    'kernels/arm/pixels.c', 'kernels/arm/resample.c', 'kernels/arm/rotate.c', 'kernels/arm/sums.c',
  )
  kernel_sets += {'neon': [arm_kernels, ['-march=armv8.2-a+dotprod']]}
endif

cpu_kernels = []
foreach name, set : kernel_sets
  # Nothing reads the floating-point flags, and heeding them keeps loops from being vectorised.
  cpu_kernels += static_library('kernels_' + name, common_kernels, set[0],
    c_args: ['-DKERNEL_SET=' + name, '-fno-trapping-math', set[1]],
    include_directories: includes,
  )
endforeach
