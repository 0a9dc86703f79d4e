codec_sources = files(
  'bytes.c', 'cursor.c', 'format.c', 'library.c', 'reader.c', 'sniff.c', 'splitter.c', 'writer.c',
  'colour.c', 'exif.c', 'icc.c', 'metadata.c',
  'deflate_runs.c', 'inflate.c',
  'jpeg_entropy.c', 'jpeg_markers.c', 'jpeg_metadata.c', 'jpeg_read.c', 'jpeg_read_bands.c',
  'jpeg_stream.c', 'jpeg_turbo.c', 'jpeg_write.c', 'jpeg_write_bands.c', 'jpeg_write_device.c',
  'png_chunks.c', 'png_data.c', 'png_filter.c', 'png_header.c', 'png_piece.c', 'png_read.c',
  'png_write.c',
  'npy_write.c', 'pnm_header.c', 'pnm_read.c', 'pnm_write.c',
)

libjpeg = dependency('libjpeg', version: '>= 2.0')
codec_dependencies = [
  libjpeg,
  dependency('libpng', version: '>= 1.6'),
  dependency('zlib', version: '>= 1.2.9'),
  cc.find_library('dl', required: false),
]

codec_config = configuration_data()
codec_config.set_quoted('JPEG_BUILT', libjpeg.version())
optional_libraries = ''

# Only their headers are needed here: each is loaded when a run first uses it.
foreach optional : [
  {'option': 'isal', 'name': 'ISA-L', 'package': 'libisal', 'least': '2.30'},
  {'option': 'lcms2', 'name': 'lcms2', 'package': 'lcms2', 'least': '2.8'},
  {'option': 'webp', 'name': 'libwebp', 'package': 'libwebpmux', 'least': '1.1',
   'sources': ['webp_read.c', 'webp_write.c']},
  {'option': 'tiff', 'name': 'libtiff', 'package': 'libtiff-4', 'least': '4.1',
   'sources': ['tiff_library.c', 'tiff_pixels.c', 'tiff_read.c', 'tiff_write.c']},
]
  found = dependency(optional['package'], version: '>= ' + optional['least'],
    required: get_option(optional['option']))
  if found.found()
    codec_sources += files(optional.get('sources', []))
    codec_dependencies += found.partial_dependency(compile_args: true, includes: true)
    codec_config.set(optional['option'].to_upper() + '_BUILT', true)
    optional_libraries += '@0@ @1@\\n'.format(optional['name'], found.version())
    if optional['option'] == 'tiff'
      codec_config.set_quoted('TIFF_LIBRARY_FILE',
        found.version().version_compare('>= 4.5') ? 'libtiff.so.6' : 'libtiff.so.5')
    endif
  endif
endforeach

codec_config.set('OPTIONAL_LIBRARIES', '"@0@"'.format(optional_libraries))
configure_file(output: 'config.h', configuration: codec_config)
