/* The kinds of sample and of colour in a TIFF that are not ours already. */
#pragma once

#include "codec/tiff/pixels.h"

double tiff_load_sample(const uint8_t *bytes, SampleType type);
/* Integers are rounded and clamped. */
void tiff_store_sample(uint8_t *bytes, SampleType type, double value);

/* Sample `index` of a stored row, of 1 to 64 bits. */
uint64_t tiff_load_bits(const uint8_t *row, size_t index, int bits);
/* Integers are scaled to the layout's type, unless that is float and they are not alpha. */
void tiff_convert_sample(const TiffLayout *layout, uint64_t stored, bool is_alpha, uint8_t *sample);
/* Turns a row of Lab or YCbCr into sRGB, in place. */
void tiff_convert_colours(const TiffLayout *layout, uint8_t *row);
