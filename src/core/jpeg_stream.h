/* What a device with a JPEG codec of its own needs to know. It parses nothing itself. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* How many luma samples share a chroma sample, across and down: 1 or 2 each. */
typedef struct Subsampling {
    int x, y;
} Subsampling;

/*
 * A grey or YCbCr baseline JPEG of one scan, whose structure is beyond doubt and whose pixels need
 * no colour management. It runs from the start marker to the end marker.
 */
typedef struct JpegStream {
    const uint8_t *bytes; /* NULL if the input is anything else */
    size_t size;
    Subsampling subsampling;
} JpegStream;

typedef struct JpegRequest {
    int quality;
    Subsampling subsampling;
} JpegRequest;
