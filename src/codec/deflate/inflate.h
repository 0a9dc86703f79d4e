/* Expands a zlib stream, with ISA-L where it is there and the stream is worth loading it for. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Inflater Inflater;

/* Each call advances the pointers and lowers the sizes, which must be under 4 GiB. */
typedef struct InflateStep {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
} InflateStep;

/* After INFLATE_MORE either size is 0. */
typedef enum InflateResult { INFLATE_MORE, INFLATE_END, INFLATE_DAMAGED } InflateResult;

/* NULL if memory is short. */
Inflater *inflater_create(size_t compressed_size);
InflateResult inflater_run(Inflater *inflater, InflateStep *step);
/* CRC-32 as zlib has it, by the same library. */
uint32_t inflater_crc(const Inflater *inflater, uint32_t crc, const uint8_t *bytes, size_t size);
void inflater_destroy(Inflater *inflater);
