install_man('gpufilter.1')

datadir = get_option('datadir')
install_data('gpufilter.bash', rename: 'gpufilter', install_dir: datadir / 'bash-completion/completions')
install_data('gpufilter.fish', install_dir: datadir / 'fish/vendor_completions.d')

# Debian's zsh looks in site-functions only under /usr/local.
is_debian_system = get_option('prefix') == '/usr' and import('fs').exists('/etc/debian_version')
install_data('gpufilter.zsh',
  rename: '_gpufilter',
  install_dir: datadir / 'zsh' / (is_debian_system ? 'vendor-completions' : 'site-functions'),
)
