/* What a device with a JPEG codec of its own needs to know. It parses nothing itself. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* How many luma samples share a chroma sample, across and down: 1 or 2 each. */
typedef struct Subsampling {
    int x, y;
} Subsampling;

typedef struct HuffmanTable {
    uint8_t counts[16]; /* of the codes of each length */
    uint8_t symbols[256];
} HuffmanTable;

typedef struct ComponentTables {
    const HuffmanTable *dc, *ac;
    const uint8_t *quantiser; /* 64 steps, in the zigzag order */
} ComponentTables;

/*
 * A grey or YCbCr baseline JPEG of one scan, whose markers and tables are beyond doubt and whose
 * pixels need no colour management. It runs from the start marker to the end marker. Its coded data
 * has not been checked: a backend that finds it damaged must read the task's source instead.
 */
typedef struct JpegStream {
    const uint8_t *bytes; /* NULL if the input is anything else */
    size_t size;
    Subsampling subsampling;
    size_t scan_offset;      /* of the coded data */
    size_t restart_interval; /* in MCUs; 0 for none */
    ComponentTables components[3];
} JpegStream;

/* How libjpeg-turbo would code an output. It lasts as long as the process. */
typedef struct JpegCoding {
    Subsampling subsampling;
    ComponentTables components[3];
} JpegCoding;

/* Some of a scan's coded data, without stuffing. */
typedef struct ScanPiece {
    const uint8_t *bytes;
    size_t size;
    bool is_first, is_last;
} ScanPiece;

typedef struct JpegRequest {
    int quality;
    Subsampling subsampling;
} JpegRequest;
