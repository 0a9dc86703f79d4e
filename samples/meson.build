executable('draw_sample', 'draw_sample.c', dependencies: system_dependencies)
