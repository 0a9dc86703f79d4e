/* Two ways to deflate. Both append blocks that are not final and end on a byte boundary. */
#pragma once

#include "codec/bytes.h"
#include "core/run_deflate.h"

/* Even a slow search of so few bytes is soon done. */
#define DEFLATE_SMALL (128 * KIB)

/*
 * The methods of core/run_deflate.h and core/match_deflate.h. On filtered photos they pack about as
 * tightly as a search does, at many times the speed. `suits` says whether these bytes are such.
 */
bool deflate_runs(Buffer *out, ByteRange in, RunHints hints, bool *suits, Error *error);
/* By zlib, at one of its levels. Matches may reach into `before`, which the stream ends with. */
bool deflate_search(Buffer *out, ByteRange before, ByteRange in, int level, Error *error);

/* Around the blocks, they make a zlib stream. The end is an empty final block and the checksum. */
bool deflate_begin(Buffer *out, Error *error);
bool deflate_end(Buffer *out, uint32_t adler, Error *error);
uint32_t deflate_adler(const uint8_t *bytes, size_t size);
