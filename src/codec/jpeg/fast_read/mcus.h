/* Runs of a baseline scan's MCUs, between decoding their coefficients and transforming them. */
#pragma once

#include "codec/jpeg/fast_read/planes.h"
#include "core/pass.h"

enum { MOST_MCU_BLOCKS = 6 };

typedef struct McuCode {
    SymbolTable tables[2][2]; /* DC and AC, by number */
    size_t block_count;
    struct {
        const SymbolTable *dc, *ac;
        size_t component, x, y;
    } blocks[MOST_MCU_BLOCKS];
} McuCode;

void mcu_code_init(McuCode *code, const JpegHeader *header);

/* The start of an MCU, with the DC values before it. Those wrap, as the library's do. */
typedef struct McuMark {
    uint32_t bit, coefficient;
    uint16_t dc[3];
} McuMark;

typedef struct McuRun {
    size_t count;
    Buffer marks; /* one more than `count` */
    /* Each is its value << 16 | its place among the BlockLanes of its group of LANES MCUs. */
    Buffer coefficients;
} McuRun;

static inline McuMark *mcu_mark(const McuRun *run, size_t index)
{
    return (McuMark *)run->marks.bytes + index;
}

static inline McuMark *mcu_run_end(const McuRun *run)
{
    return mcu_mark(run, run->count);
}

/* Empties the run. False if memory is short. */
bool mcu_run_begin(McuRun *run, McuMark start);
void mcu_run_free(McuRun *run);

/* Unstuffed, with CODED_PADDING after it. */
typedef struct CodedBits {
    const uint8_t *bytes;
    size_t count;
} CodedBits;

/*
 * Adds MCUs while they start before the bit `end`, until the run has `most`. At what no encoder
 * writes, or if memory is short, it gives false and sets `*stop` to a bit after that MCU's start.
 */
bool mcu_run_decode(McuRun *run, const McuCode *code, CodedBits data, size_t end, size_t most,
                    size_t *stop);

/* Some MCUs of a run, and where they belong. */
typedef struct McuSpan {
    const McuRun *run;
    Interval mcus;
    size_t first_in_image;
    uint16_t dc_offsets[3];
} McuSpan;

/* False as inverse_blocks() is. */
bool mcu_span_transform(const McuSpan *span, const McuCode *code, const Plane *planes,
                        size_t mcu_columns);
