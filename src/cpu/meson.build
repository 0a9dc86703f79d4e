cpu_sources = []
