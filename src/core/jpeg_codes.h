/* Scans and Huffman codes for the JPEG encoders of every device. */
#pragma once

#include "core/coded.h"

enum { JPEG_SYMBOLS = 256, MOST_SCAN_HEAD_BYTES = 4 * (5 + sizeof(HuffmanTable)) + 16 };

enum { MOST_WRITTEN_SCANS = 10 };
/* libjpeg-turbo ends a run of blocks at this length, or past this many correction bits. */
enum { MOST_END_RUN = 0x7fff, MOST_RUN_CORRECTIONS = 1000 - 64 + 1 };

typedef struct JpegScript {
    size_t count;
    ScanPart parts[MOST_WRITTEN_SCANS];
} JpegScript;

JpegScript jpeg_script(CodedFormat format, int channels);

/* Sets the entry of each symbol in the table to its code << 8 | its length. */
void jpeg_list_codes(const HuffmanTable *table, uint32_t *codes);

/*
 * Fits tables to a scan as libjpeg-turbo does, writes all that stands before its data, and gives
 * the end of that. `tables` has JPEG_SYMBOLS counts for each that the scan needs: luma first, and
 * DC before AC. They become codes, and the bits that those take are added to `*bits`.
 */
uint8_t *jpeg_put_scan_head(uint8_t *out, ScanPart part, uint32_t *tables, uint64_t *bits);
