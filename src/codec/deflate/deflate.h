/* Two ways to deflate. Both append blocks that are not final and end on a byte boundary. */
#pragma once

#include "codec/bytes.h"

/* Even a slow search of so few bytes is soon done. */
#define DEFLATE_SMALL (128 * KIB)

typedef struct DeflateHints {
    ByteRange unfiltered; /* what could be deflated instead; may be empty */
    size_t image_bytes;   /* of the whole; a large image gets quicker trials */
} DeflateHints;

/*
 * The method of core/run_deflate.h. On filtered photos it packs as tightly as a search for matches,
 * at many times the speed. `suits` says whether these bytes are of that kind; in doubt, a trial on
 * a few slices decides. */
bool deflate_runs(Buffer *out, ByteRange in, const DeflateHints *hints, bool *suits, Error *error);
/* By zlib, at one of its levels. Matches may reach into `before`, which the stream ends with. */
bool deflate_search(Buffer *out, ByteRange before, ByteRange in, int level, Error *error);

/* Around the blocks, they make a zlib stream. The end is an empty final block and the checksum. */
bool deflate_begin(Buffer *out, Error *error);
bool deflate_end(Buffer *out, uint32_t adler, Error *error);
uint32_t deflate_adler(const uint8_t *bytes, size_t size);
