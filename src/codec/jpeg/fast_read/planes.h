/* The samples of a JPEG's components, for some rows of MCUs, and what fills and reads them. */
#pragma once

#include "codec/jpeg/fast_read/symbols.h"
#include "codec/jpeg/markers.h"
#include "core/pool.h"

typedef struct Plane {
    Subsampling blocks; /* in an MCU */
    size_t block_side;  /* in samples; under 8 if the image is shrunk */
    size_t width, height;
    const uint16_t *quantiser;
    uint8_t *data;
    size_t stride, held_rows;
} Plane;

/* Rows take turns in a ring. */
static inline uint8_t *plane_row(const Plane *plane, size_t y)
{
    return plane->data + y % plane->held_rows * plane->stride;
}

typedef struct PlaneSource PlaneSource;
struct PlaneSource {
    size_t held_mcu_rows; /* that the planes must have room for */
    /*
     * Fills the rows of MCUs before `end`, and may go on with others in the background, but leaves
     * alone those from `kept` on, which is at most 3 less. False if the data is in any doubt.
     */
    bool (*fill)(PlaneSource *source, size_t kept, size_t end);
    void (*close)(PlaneSource *source);
};

typedef struct PlaneRequest {
    const JpegHeader *header;
    const uint8_t *file;
    size_t size;
    const Plane *planes; /* which get their memory after the source is opened */
    Pool *pool;
} PlaneRequest;

/* Both give NULL for a file in doubt, and if memory is short. */
PlaneSource *baseline_planes_open(const PlaneRequest *request);
PlaneSource *progressive_planes_open(const PlaneRequest *request);

/* One block, the one at `x` and `y`, in each cell of a grid. */
typedef struct BlockGrid {
    size_t columns;
    Subsampling cell; /* in blocks */
    size_t x, y;
} BlockGrid;

/* Of the blocks of `count` cells. */
void find_corners(const Plane *plane, BlockGrid grid, size_t first_cell, size_t count,
                  uint8_t **corners);
/*
 * Writes the first `count` blocks to their corners, and clears the coefficients. False if a value
 * is so extreme that builds of libjpeg-turbo would differ.
 */
bool inverse_blocks(BlockLanes *blocks, const Plane *plane, uint8_t *const *corners, size_t count);

/* Makes a row of RGB. `scratch` has room for colour_scratch_bytes(). */
void colour_row(const Plane planes[3], bool interpolates, size_t y, uint8_t *scratch, uint8_t *out);
size_t colour_scratch_bytes(const Plane *luma);
