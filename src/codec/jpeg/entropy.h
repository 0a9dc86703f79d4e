/*
 * Skims the coded data of a plain JPEG: follows its Huffman codes, several times faster than
 * decoding. That lets a scan be joined from parts that libjpeg-turbo has made side by side.
 * Positions count bits in data whose stuffing has been removed.
 */
#pragma once

#include "codec/jpeg/markers.h"

/* Zeros after the data: more than the longest block. */
enum { ENTROPY_PADDING = 512, ENTROPY_LOOKUP_BITS = 11 };

typedef struct SymbolCode {
    uint16_t lookup[1 << ENTROPY_LOOKUP_BITS]; /* length << 8 | symbol; 0 for a longer code */
    HuffmanTable table;
} SymbolCode;

/* The whole AC symbols in one lookup's bits, which are skipped together. */
typedef struct SymbolRun {
    uint8_t bits, coefficients;
} SymbolRun;

typedef struct EntropyCode {
    SymbolCode dc[2], ac[2];
    SymbolRun runs[2][1 << ENTROPY_LOOKUP_BITS];
    size_t block_count; /* in an MCU */
    struct {
        int component, dc_table, ac_table;
    } blocks[6];
} EntropyCode;

/* The start of an MCU, with the DC values that its own are relative to. */
typedef struct McuStart {
    size_t bit;
    int dc[3];
} McuStart;

/* An MCU with other DC differences: runs of its bits, and what replaces them. */
typedef struct McuPatch {
    size_t start, count;
    struct {
        size_t from, to;
        uint32_t bits, length;
    } edits[3];
} McuPatch;

/* Coded data in the making, with stuffing. */
typedef struct BitSink {
    Buffer *out;
    uint32_t bits, count; /* under a byte */
} BitSink;

void entropy_code_init(EntropyCode *code, const JpegHeader *header);
/* Sets `data` to these bytes, which hold no marker and may be its own, unstuffed and padded. */
bool entropy_unstuff(Buffer *data, const uint8_t *bytes, size_t size, Error *error);
/* Moves over `mcus` MCUs. False if the data ends or holds what no encoder writes. */
bool entropy_skim(const EntropyCode *code, const Buffer *data, McuStart *place, size_t mcus);

/* Adds `place->dc` to the differences of a skimmed MCU. False if the tables cannot say the sums. */
bool entropy_patch(const EntropyCode *code, const Buffer *data, const McuStart *place,
                   McuPatch *patch);
/* Copies from the patched MCU up to the bit `end`. */
bool entropy_copy(BitSink *sink, const Buffer *data, const McuPatch *patch, size_t end,
                  Error *error);
/* Fills the last byte and adds the end marker. */
bool entropy_finish(BitSink *sink, Error *error);
