/* The layout of APNG's chunks. */
#pragma once

enum { ANIMATION_CONTROL_SIZE = 8, FRAME_CONTROL_SIZE = 26, SEQUENCE_NUMBER_SIZE = 4 };

/* Offsets in a frame's control chunk. Its disposals are numbered as a Disposal is. */
enum {
    CONTROL_AT_SIZE = 4,
    CONTROL_AT_PLACE = 12,
    CONTROL_AT_DELAY = 20,
    CONTROL_AT_DISPOSAL = 24,
    CONTROL_AT_BLENDING = 25,
};

/* Offsets in a file. */
enum { IHDR_DATA = 16, IHDR_END = 33 };
