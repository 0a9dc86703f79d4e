codec_sources = files(
  'bytes.c', 'cursor.c', 'decoder.c', 'fit.c', 'fit_coded.c', 'fit_encoder.c', 'format.c', 'formats.c', 'library.c', 'loss.c', 'reader.c',
  'sniff.c', 'splitter.c', 'writer.c',
  'metadata/colour.c', 'metadata/colour_space.c', 'metadata/exif.c', 'metadata/exif_file.c',
  'metadata/icc.c', 'metadata/icc_make.c', 'metadata/iptc.c', 'metadata/metadata.c',
  'metadata/output.c', 'metadata/resolve.c', 'metadata/roles.c', 'metadata/select.c',
  'metadata/xmp.c',
  'jpeg/extended_xmp.c', 'jpeg/format.c', 'jpeg/markers.c', 'jpeg/measure.c', 'jpeg/metadata.c',
  'jpeg/progression.c', 'jpeg/read.c', 'jpeg/trailer.c', 'jpeg/turbo.c', 'jpeg/write.c',
  'jpeg/write_coded.c',
  'jpeg/fast_write/bits.c', 'jpeg/fast_write/encode.c', 'jpeg/fast_write/forward.c',
  'jpeg/fast_write/progressive.c', 'jpeg/fast_write/scan.c',
  'jpeg/fast_read/baseline.c', 'jpeg/fast_read/colour.c', 'jpeg/fast_read/inverse.c',
  'jpeg/fast_read/mcus.c', 'jpeg/fast_read/progressive.c', 'jpeg/fast_read/reader.c',
  'jpeg/fast_read/scans.c', 'jpeg/fast_read/symbols.c',
  'frames/canvas.c', 'frames/frames.c', 'png/read_frames.c', 'png/write_frames.c',
  'avif/format.c',
  'bmp/format.c', 'bmp/header.c', 'bmp/read.c', 'bmp/write.c',
  'deflate/inflate.c', 'deflate/runs.c', 'deflate/search.c',
  'gif/format.c',
  'heic/format.c', 'heif/boxes.c', 'heif/samples.c',
  'jxl/format.c',
  'npy/write.c',
  'palette/choose.c', 'palette/nearest.c', 'palette/quantise.c',
  'png/chunks.c', 'png/coded.c', 'png/filter.c', 'png/format.c',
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

# Only their headers are needed here: each is loaded when a run first uses it. Where the name of
# its file changes from release to release, `link` says whose name to look up.
foreach optional : [
  {'option': 'archive', 'name': 'libarchive', 'package': 'libarchive', 'least': '3.3'},
  {'option': 'expat', 'name': 'expat', 'package': 'expat', 'least': '2.2'},
  {'option': 'isal', 'name': 'ISA-L', 'package': 'libisal', 'least': '2.30'},
  {'option': 'lcms2', 'name': 'lcms2', 'package': 'lcms2', 'least': '2.8'},
  {'option': 'avif', 'name': 'libavif', 'package': 'libavif', 'least': '0.11', 'link': 'libavif.so',
   'sources': ['avif/read.c', 'avif/write.c']},
  {'option': 'heif', 'name': 'libheif', 'package': 'libheif', 'least': '1.14',
   'sources': ['heic/read.c']},
  {'option': 'jxl', 'name': 'libjxl', 'package': 'libjxl', 'least': '0.7', 'link': 'libjxl.so',
   'sources': ['jxl/common.c', 'jxl/read.c', 'jxl/write.c']},
  {'option': 'webp', 'name': 'libwebp', 'package': 'libwebpmux', 'least': '1.1',
   'sources': ['webp/read.c', 'webp/read_frames.c', 'webp/write.c', 'webp/write_frames.c']},
  {'option': 'tiff', 'name': 'libtiff', 'package': 'libtiff-4', 'least': '4.1', 'link': 'libtiff.so',
   'sources': ['tiff/checksum.c', 'tiff/library.c', 'tiff/metadata.c', 'tiff/pixels.c', 'tiff/read.c',
     'tiff/read_frames.c', 'tiff/strips.c', 'tiff/samples.c', 'tiff/stack.c', 'tiff/write.c', 'tiff/write_frames.c',
     'tiff/write_layout.c']},
]
  found = dependency(optional['package'], version: '>= ' + optional['least'],
    required: get_option(optional['option']))
  if found.found()
    macro = optional['option'].to_upper()
    codec_sources += files(optional.get('sources', []))
    codec_dependencies += found.partial_dependency(compile_args: true, includes: true)
    codec_config.set(macro + '_BUILT', true)
    optional_libraries += '@0@ @1@\\n'.format(optional['name'], found.version())
    if 'link' in optional
      tags = run_command('readelf', '--dynamic', found.get_variable('libdir') / optional['link'],
        env: ['LC_ALL=C'], check: true).stdout()
      codec_config.set_quoted(macro + '_LIBRARY_FILE', tags.split('soname: [')[1].split(']')[0])
    endif
  endif
endforeach

# giflib has no file for pkg-config of its own.
if cc.has_header_symbol('gif_lib.h', 'DGifExtensionToGCB', required: get_option('gif'))
  codec_sources += files('gif/read.c', 'gif/stream.c', 'gif/write.c')
  codec_config.set('GIF_BUILT', true)
  codec_config.set_quoted('GIF_LIBRARY_FILE', 'libgif.so.7')
  optional_libraries += 'giflib 5.@0@\\n'.format(
    cc.get_define('GIFLIB_MINOR', prefix: '#include <gif_lib.h>'))
endif

codec_config.set('OPTIONAL_LIBRARIES', '"@0@"'.format(optional_libraries))
configure_file(output: 'config.h', configuration: codec_config)
