/* XMP that is too large for one segment goes on in a second packet, which is stored in parts. */
#pragma once

#include "codec/bytes.h"

enum { XMP_DIGEST_SIZE = 32 };

typedef struct SplitXmp {
    Buffer standard, extension;
    char digest[XMP_DIGEST_SIZE + 1]; /* of the extension, by which the standard packet names it */
} SplitXmp;

/*
 * Moves the largest properties to the extension until the rest is within `limit` bytes. Leaves both
 * empty if that cannot be done. The caller frees them, also after a failure.
 */
bool xmp_split(SplitXmp *split, ByteRange packet, size_t limit, Error *error);
