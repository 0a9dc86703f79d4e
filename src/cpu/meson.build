cpu_sources = files('cpu.c', 'reference.c', 'reference_task.c')
