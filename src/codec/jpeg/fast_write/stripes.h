/* A stripe is STRIPE_ROWS rows of an image, on their way to coefficients and then to bits. */
#pragma once

#include "codec/jpeg/fast_write/bits.h"
#include "codec/jpeg/lanes.h"
#include "core/jpeg_codes.h"
#include "core/pass.h"

enum { STRIPE_ROWS = SAMPLE_BAND };

typedef struct StripeLayout {
    Shape shape; /* of the image */
    Subsampling luma;
    size_t mcu_columns;
    /* Each component's blocks lie in the order of the scan, from one BlockLanes up to the next. */
    size_t starts[4];
} StripeLayout;

StripeLayout stripe_layout(const Shape *shape, Subsampling luma);

static inline size_t stripe_height(const StripeLayout *layout, size_t stripe)
{
    return size_min(STRIPE_ROWS, layout->shape.height - stripe * STRIPE_ROWS);
}

static inline size_t stripe_mcus(const StripeLayout *layout, size_t stripe)
{
    return layout->mcu_columns *
           size_divide_up(stripe_height(layout, stripe), 8 * (size_t)layout->luma.y);
}

/* Bit i: luma block i of the MCU lies outside the image, and so repeats the DC value before. */
static inline unsigned blank_blocks(const StripeLayout *layout, size_t stripe, size_t mcu)
{
    size_t last_width = (layout->shape.width - 1) % 16 + 1;
    bool lacks_right = layout->luma.x == 2 && last_width <= 8 &&
                       (mcu + 1 == layout->mcu_columns || mcu + 1 == 2 * layout->mcu_columns);
    bool lacks_below = layout->luma.y == 2 && stripe_height(layout, stripe) <= 8;
    return (lacks_right ? 0xa : 0) | (lacks_below ? 0xc : 0);
}

size_t stripe_scratch_bytes(const StripeLayout *layout);
/* From packed rows to eight times their coefficients, which any quality can be made from. */
void stripe_transform(const StripeLayout *layout, size_t stripe, const uint8_t *rows,
                      uint8_t *scratch, BlockLanes *out);

/* Where the symbols of a component's two tables start in one list. */
enum { DC_SYMBOLS = 0, AC_SYMBOLS = 16, BLOCK_SYMBOLS = AC_SYMBOLS + JPEG_SYMBOLS };

/* A component's tables, in the form that encoding takes. */
typedef struct BlockCode {
    /* By symbol: its code, with room for the value's bits, << 5 | the length of both. */
    uint32_t entries[BLOCK_SYMBOLS];
    uint16_t halves[BLOCK_SIZE], reciprocals[BLOCK_SIZE], scales[BLOCK_SIZE];
} BlockCode;

void block_code_init(BlockCode *code, const ComponentTables *tables);
/* Takes other codes, as jpeg_list_codes() gives them. */
void block_code_replace(BlockCode *code, const uint32_t *dc, const uint32_t *ac);

/* For each block, a bit for each coefficient. */
typedef struct LaneMasks {
    uint16_t words[BLOCK_SIZE / 16][LANES];
} LaneMasks;

INLINE uint64_t mask_of_lane(const LaneMasks *masks, size_t lane)
{
    uint64_t mask = 0;
    for (size_t word = 0; word < BLOCK_SIZE / 16; word++)
        mask |= (uint64_t)masks->words[word][lane] << 16 * word;
    return mask;
}

typedef struct Quantised {
    BlockLanes values;
    LaneMasks nonzero;
} Quantised;

void quantise_lanes(const BlockLanes *restrict in, const BlockCode *restrict code,
                    Quantised *restrict out);

/* How often each symbol occurs, in luma and in chroma. */
typedef struct SymbolTally {
    uint32_t counts[2][BLOCK_SYMBOLS];
} SymbolTally;

/* Adds some of a stripe's MCUs to `bits`, or to `tally` if it is set. False if memory is short. */
bool stripe_encode(const StripeLayout *layout, size_t stripe, const BlockLanes *blocks,
                   Interval mcus, const BlockCode codes[3], ScanBits *bits, SymbolTally *tally);
