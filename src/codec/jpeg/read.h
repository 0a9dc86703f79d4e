/* What the JPEG reader shares with the rest of the layer. */
#pragma once

#include "codec/jpeg/markers.h"

const JpegHeader *jpeg_reader_header(const Reader *reader);
