# These two lists are also built for the host, in tests/emulator.
gpu_host_sources = files(
  'assembly.c',
  'bands.c',
  'bandwidth.c',
  'chain.c',
  'decode.c',
  'device.c',
  'encode.c',
  'memory.c',
  'task.c',
  'trace.c',
  'transfer.c',
  'whole.c',
  'workspace.c',
  'jpeg/decode.c',
  'jpeg/decode_progressive.c',
  'jpeg/decoding.c',
  'jpeg/encode.c',
  'jpeg/encode_fitted.c',
  'jpeg/encoding.c',
  'png/decode.c',
  'png/encode.c',
)
codec_kernel_files = [
  'jpeg/blocks',
  'jpeg/decode_scan',
  'jpeg/encode_scan',
  'jpeg/fitted_scans',
  'jpeg/planes',
  'jpeg/progressive',
  'png/deflate',
  'png/inflate',
  'png/unfilter',
]

gpu_sources = files('absent.c')
gpu_dependencies = []

nvcc = find_program('nvcc', '/usr/local/cuda/bin/nvcc', required: get_option('cuda'))
has_cuda = nvcc.found()
if not has_cuda
  subdir_done()
endif

# Meson's own CUDA support links the runtime shared in 1.0.1 and misses warnings in device code, so
# nvcc only makes objects here, and the C compiler links them.
cuda_version = run_command(nvcc, '--version', check: true).stdout().split('release ')[1].split(',')[0]
if cuda_version.version_compare('< 12.0')
  assert(not get_option('cuda').enabled(), 'CUDA 12 or newer is needed, not ' + cuda_version)
  warning('CUDA 12 or newer is needed, not ' + cuda_version + '; building for the CPU alone')
  has_cuda = false
  subdir_done()
endif

# nvcc knows where its toolkit is, whatever links or wrappers lead to it.
cuda_roots = []
foreach line : run_command(nvcc, '--dryrun', '-x', 'cu', '-c', '/dev/null', check: true).stderr().split('\n')
  if line.startswith('#$ TOP=')
    cuda_roots = [line.split('=')[1]] + cuda_roots
  endif
endforeach

fs = import('fs')
cuda_flags = []
cuda_library_folders = []
foreach root : cuda_roots
  foreach target : [root, root / 'targets' / host_machine.cpu_family() + '-linux']
    if fs.is_dir(target / 'include')
      cuda_flags += '-isystem' + target / 'include'
    endif
    foreach folder : [target / 'lib64', target / 'lib']
      if fs.is_dir(folder)
        cuda_library_folders += folder
      endif
    endforeach
  endforeach
endforeach

known_archs = []
foreach code : run_command(nvcc, '--list-gpu-code', check: true).stdout().split()
  known_archs += code.split('_')[1].to_int()
endforeach

gpu_archs = get_option('gpu_archs')
if gpu_archs in [[], ['all']]
  # Code for a major version's first chip runs on its others, except on those of a Jetson.
  jetson_archs = host_machine.cpu_family() == 'aarch64' ? [87, 101] : []
  wanted_archs = [75]
  foreach arch : known_archs
    if arch > 75 and (arch % 10 == 0 or arch in jetson_archs)
      wanted_archs += arch
    endif
  endforeach
elif gpu_archs == ['native']
  # For each GPU, the newest that nvcc knows and that is not too new. PTX for sm_75 runs on any.
  smi = find_program('nvidia-smi', required: false)
  query = ['--query-gpu=compute_cap', '--format=csv,noheader']
  listing = smi.found() ? run_command(smi, query, check: false) : false
  wanted_archs = []
  foreach capability : smi.found() and listing.returncode() == 0 ? listing.stdout().split() : []
    best = 75
    foreach arch : known_archs
      if arch > best and capability.version_compare('>= @0@.@1@'.format(arch / 10, arch % 10))
        best = arch
      endif
    endforeach
    wanted_archs += best
  endforeach
  wanted_archs = wanted_archs == [] ? [75] : wanted_archs
else
  wanted_archs = []
endif
if wanted_archs != []
  # In order and without repeats: the last one gets the PTX.
  gpu_archs = []
  foreach arch : range(75, 200)
    gpu_archs += arch in wanted_archs ? [arch.to_string()] : []
  endforeach
endif

nvcc_flags = [
  '-std=c++17', '-O3', '--fmad=false', '--threads=2',
  '-I' + meson.project_source_root(), '-I' + meson.project_source_root() / 'src',
  '-Xcompiler=-fPIC,-fno-exceptions,-fno-threadsafe-statics,-Wall,-Wextra',
]
if get_option('werror')
  nvcc_flags += ['--Werror=all-warnings', '-Xcompiler=-Werror']
endif
arch_names = []
foreach arch : gpu_archs
  nvcc_flags += '-gencode=arch=compute_@0@,code=sm_@0@'.format(arch)
  arch_names += 'sm_' + arch
endforeach
nvcc_flags += '-gencode=arch=compute_@0@,code=compute_@0@'.format(gpu_archs[-1])

gpu_sources = gpu_host_sources + files('fragments.c', 'passes.c', 'shrink.c')
kernel_files = codec_kernel_files + [
  'kernels/blur',
  'kernels/box',
  'kernels/dense',
  'kernels/dense_precise',
  'kernels/launch',
  'kernels/measure',
  'kernels/overlay',
  'kernels/pointwise',
  'kernels/remap',
  'kernels/resample',
  'kernels/rotate',
  'kernels/shrink',
  'kernels/tensor_dense',
  'kernels/tensor_separable',
  'kernels/tone',
  'kernels/nonlinear/bilateral',
  'kernels/nonlinear/edges',
  'kernels/nonlinear/median_bytes',
  'kernels/nonlinear/median_large',
  'kernels/nonlinear/median_small',
  'kernels/nonlinear/morphology',
  'kernels/nonlinear/morphology_lines',
  'kernels/nonlinear/morphology_small',
]
foreach path : kernel_files
  name = path.underscorify()
  gpu_sources += custom_target(name + '.cu',
    input: path + '.cu',
    output: name + '.o',
    depfile: name + '.d',
    command: [nvcc, nvcc_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
endforeach

build_facts = configuration_data()
build_facts.set_quoted('GPU_BUILD', 'CUDA @0@ (@1@ and PTX)'.format(cuda_version, ' '.join(arch_names)))
configure_file(output: 'build_facts.h', configuration: build_facts)

cuda_runtime = declare_dependency(
  compile_args: cuda_flags,
  dependencies: [
    cc.find_library('cudart_static', dirs: cuda_library_folders, static: true),
    cc.find_library('dl', required: false),
    cc.find_library('rt', required: false),
  ],
)
gpu_dependencies = [cuda_runtime]
