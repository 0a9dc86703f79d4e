/* PNG's texts, some of which carry other metadata. */
#pragma once

#include "codec/png/library.h"

bool png_take_text(Metadata *metadata, const png_text *text, Error *error);
/* Gives libpng the texts, XMP and IPTC. `scratch` is the caller's to free, as libpng may jump. */
void png_give_texts(png_structp png, png_infop info, const Metadata *metadata, Buffer scratch[2]);
