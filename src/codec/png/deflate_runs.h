/*
 * A deflate encoder that looks for nothing but runs of one byte. On filtered photos it packs as
 * tightly as zlib's search for matches, at many times the speed.
 */
#pragma once

#include "codec/bytes.h"

/* Appends blocks that are not final and end on a byte boundary. */
bool deflate_runs(Buffer *out, const uint8_t *bytes, size_t size, Error *error);
