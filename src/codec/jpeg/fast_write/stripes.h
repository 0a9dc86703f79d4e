/* A stripe is STRIPE_ROWS rows of an image, on their way to coefficients and then to bits. */
#pragma once

#include "codec/jpeg/lanes.h"
#include "core/buffer.h"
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

/* How often each symbol occurs, in luma and in chroma. */
typedef struct SymbolTally {
    uint32_t counts[2][BLOCK_SYMBOLS];
} SymbolTally;

/* Coded data without stuffing. */
typedef struct ScanBits {
    Buffer whole_bytes; /* after which the rest stand too */
    uint64_t rest;
    size_t rest_count; /* under 8 */
    int last_dc[3];
} ScanBits;

static inline size_t scan_bits_count(const ScanBits *bits)
{
    return 8 * bits->whole_bytes.size + bits->rest_count;
}

/* Adds some of a stripe's MCUs to `bits`, or to `tally` if there is one. False if memory is short.
 */
bool stripe_encode(const StripeLayout *layout, size_t stripe, const BlockLanes *blocks,
                   Interval mcus, const BlockCode codes[3], ScanBits *bits, SymbolTally *tally);
