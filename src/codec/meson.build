codec_sources = files(
  'bytes.c', 'cursor.c', 'decoder.c', 'format.c', 'formats.c', 'library.c', 'loss.c', 'reader.c',
  'sniff.c', 'splitter.c', 'writer.c',
  'metadata/colour.c', 'metadata/colour_space.c', 'metadata/exif.c', 'metadata/exif_file.c',
  'metadata/icc.c', 'metadata/icc_make.c', 'metadata/iptc.c', 'metadata/metadata.c',
  'metadata/output.c', 'metadata/resolve.c', 'metadata/roles.c', 'metadata/select.c',
  'metadata/xmp.c',
  'jpeg/entropy.c', 'jpeg/format.c', 'jpeg/markers.c', 'jpeg/metadata.c', 'jpeg/read.c',
  'jpeg/read_bands.c', 'jpeg/turbo.c', 'jpeg/write.c', 'jpeg/write_bands.c', 'jpeg/write_coded.c',
  'jpeg/extended_xmp.c', 'jpeg/measure.c', 'jpeg/trailer.c',
  'frames/canvas.c', 'frames/frames.c', 'png/read_frames.c', 'png/write_frames.c',
  'npy/write.c',
  'palette/choose.c', 'palette/nearest.c', 'palette/quantise.c',
  'png/chunks.c', 'png/deflate_runs.c', 'png/filter.c', 'png/format.c', 'png/inflate.c',
  'png/library.c', 'png/piece.c', 'png/read.c', 'png/read_fast.c', 'png/read_header.c',
  'png/text.c', 'png/write.c', 'png/write_header.c',
  'pnm/comments.c', 'pnm/format.c', 'pnm/header.c', 'pnm/read.c', 'pnm/write.c',
  'tiff/format.c',
  'webp/format.c',
)

# Before 2.0.3 it rounds 4:4:0 chroma differently from the GPU.
libjpeg = dependency('libjpeg', version: '>= 2.0.3')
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
  {'option': 'expat', 'name': 'expat', 'package': 'expat', 'least': '2.2'},
  {'option': 'isal', 'name': 'ISA-L', 'package': 'libisal', 'least': '2.30'},
  {'option': 'lcms2', 'name': 'lcms2', 'package': 'lcms2', 'least': '2.8'},
  {'option': 'webp', 'name': 'libwebp', 'package': 'libwebpmux', 'least': '1.1',
   'sources': ['webp/read.c', 'webp/read_frames.c', 'webp/write.c', 'webp/write_frames.c']},
  {'option': 'tiff', 'name': 'libtiff', 'package': 'libtiff-4', 'least': '4.1',
   'sources': ['tiff/library.c', 'tiff/metadata.c', 'tiff/pixels.c', 'tiff/read.c',
     'tiff/read_frames.c', 'tiff/stack.c', 'tiff/write.c', 'tiff/write_frames.c',
     'tiff/write_layout.c']},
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
