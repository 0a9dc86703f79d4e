batch_sources = []
