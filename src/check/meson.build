check_sources = []
