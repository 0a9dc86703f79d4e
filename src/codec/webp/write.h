/* What a still WebP and the frames of an animated one share. */
#pragma once

#include "codec/encoder.h"

bool webp_load_encoder(Writer *writer, Error *error);
/* Appends a file without metadata. `keeps_hidden` is for the colours of invisible pixels. */
bool webp_encode(const WriteRequest *request, const Image *image, bool keeps_hidden, Buffer *coded,
                 Error *error);
