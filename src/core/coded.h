/*
 * Compressed images that a backend with codecs of its own takes and gives in place of rows. The
 * backend parses no header: all it needs is here, as plain data.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "core/shared_code.h"

/* One bit each, so that several make a set. */
typedef enum CodedFormat {
    CODED_NONE = 0,
    CODED_JPEG = 1 << 0,           /* baseline, grey or YCbCr, in one scan */
    CODED_OPTIMIZED_JPEG = 1 << 1, /* only given: the same, with tables that are fitted to it */
    CODED_PROGRESSIVE_JPEG = 1 << 2,
    CODED_PNG = 1 << 3,
} CodedFormat;

enum { CODED_ANY_JPEG = CODED_JPEG | CODED_OPTIMIZED_JPEG | CODED_PROGRESSIVE_JPEG };
/* A device reads each of these from start to end, so one takes long and many take no longer. */
enum { CODED_SERIAL = CODED_PROGRESSIVE_JPEG | CODED_PNG };
#define MAX_CODED_PNG_BYTES ((size_t)1 << 30) /* of the pixels that are given as one */

/* How many luma samples share a chroma sample, across and down: 1 or 2 each. */
typedef struct Subsampling {
    int x, y;
} Subsampling;

typedef struct HuffmanTable {
    uint8_t counts[16]; /* of the codes of each length */
    uint8_t symbols[256];
} HuffmanTable;

typedef struct ComponentTables {
    HuffmanTable dc, ac;
    uint8_t quantiser[64]; /* in zigzag order */
} ComponentTables;

typedef struct JpegCoding {
    Subsampling subsampling;
    size_t restart_interval; /* in MCUs; 0 for none, as in every target */
    ComponentTables components[3];
    bool is_sample; /* a target's trial is of the rows that sample_row() gives */
} JpegCoding;

/* A sample of an image, for estimates, is one band of its rows in every few; a low one has none. */
enum { SAMPLE_BAND = 16, SAMPLE_STEP = 8 };

SHARED_CODE size_t sample_height(size_t height)
{
    size_t bands = height / SAMPLE_BAND / SAMPLE_STEP;
    return bands >= 2 ? bands * SAMPLE_BAND : 0;
}

/* The image's row that is row `y` of the sample. */
SHARED_CODE size_t sample_row(size_t y)
{
    return (y / SAMPLE_BAND * SAMPLE_STEP + SAMPLE_STEP / 2) * SAMPLE_BAND + y % SAMPLE_BAND;
}

typedef struct Coding {
    CodedFormat format;
    union {
        JpegCoding jpeg;
    };
} Coding;

enum { PART_LUMA = 1, PART_BLUE = 2, PART_RED = 4, PART_ALL = 7 };

/* What a scan of a JPEG holds. */
typedef struct ScanPart {
    uint8_t components;  /* a PART_ bit for each */
    uint8_t first, last; /* coefficients, in zigzag order */
    uint8_t low_bit;
    bool is_refinement; /* it adds just that bit */
} ScanPart;

typedef struct CodedScan {
    ScanPart part;
    uint32_t offset, size; /* of its data */
    uint32_t tables[3]; /* by component: the offset of a valid table's counts and symbols, or 0 */
} CodedScan;

enum { MAX_PROGRESSIVE_SCANS = 28, MAX_AC_SCANS = 8 /* of one component */ };

/* Scans that bring every bit of every coefficient once, and in order. */
typedef struct Progression {
    size_t scan_count;
    CodedScan scans[MAX_PROGRESSIVE_SCANS];
} Progression;

/* Rows of 8 or 16 bits, in order. */
typedef struct PngSource {
    size_t chunk_count;
    size_t palette_size; /* 0 unless the rows are indices */
    uint8_t palette[256][4];
} PngSource;

/*
 * An input whose headers are valid and whose pixels need no colour management. Its data has not
 * been checked: a backend that finds damage must read the task's rows instead.
 */
typedef struct CodedSource {
    Coding coding;
    /* Baseline: the scan, up to the end marker. Progressive: the file. PNG: the IDAT chunks. */
    const uint8_t *bytes;
    size_t size;
    union {
        Progression progression;
        PngSource png;
    };
} CodedSource;

/* Part of a result: the file's bytes between its headers and its end marker or end chunk. */
typedef struct CodedPiece {
    const uint8_t *bytes;
    size_t size;
    bool is_first, is_last;
} CodedPiece;

/*
 * Copies a JPEG's coded data without the zero after each 0xff, and advances `*in`. It stops at
 * `end`, at a marker, or after `room` bytes, and returns how many it wrote. `out` may be `*in`.
 */
size_t jpeg_unstuff(uint8_t *out, size_t room, const uint8_t **in, const uint8_t *end);
