/* The scans of an ordinary progressive JPEG, found without decoding it. */
#pragma once

#include "codec/jpeg/markers.h"

/*
 * For a header that `is_plain_progressive`. False unless the scans bring every bit of every
 * coefficient once and in order, with nothing but tables between them and no restart markers.
 */
bool jpeg_find_progression(const uint8_t *file, size_t size, const JpegHeader *header,
                           Progression *progression);
