codec_sources = []
codec_dependencies = []
