/* libtiff, loaded when first needed, over a cursor or into memory. */
#pragma once

#include <tiffio.h>

#include "codec/bytes.h"
#include "codec/cursor.h"
#include "codec/library.h"

#define TIFF_FUNCTIONS(X, api)                                                                     \
    X(api, TIFFSetErrorHandler)                                                                    \
    X(api, TIFFSetWarningHandler)                                                                  \
    X(api, TIFFClientOpen)                                                                         \
    X(api, TIFFCleanup)                                                                            \
    X(api, TIFFFlush)                                                                              \
    X(api, TIFFGetField)                                                                           \
    X(api, TIFFGetFieldDefaulted)                                                                  \
    X(api, TIFFSetField)                                                                           \
    X(api, TIFFIsCODECConfigured)                                                                  \
    X(api, TIFFIsTiled)                                                                            \
    X(api, TIFFLastDirectory)                                                                      \
    X(api, TIFFReadDirectory)                                                                      \
    X(api, TIFFCurrentDirOffset)                                                                   \
    X(api, TIFFSetSubDirectory)                                                                    \
    X(api, TIFFRGBAImageBegin)                                                                     \
    X(api, TIFFRGBAImageGet)                                                                       \
    X(api, TIFFRGBAImageEnd)                                                                       \
    X(api, TIFFScanlineSize)                                                                       \
    X(api, TIFFComputeStrip)                                                                       \
    X(api, TIFFComputeTile)                                                                        \
    X(api, TIFFReadScanline)                                                                       \
    X(api, TIFFReadEncodedStrip)                                                                   \
    X(api, TIFFReadEncodedTile)                                                                    \
    X(api, TIFFNumberOfStrips)                                                                     \
    X(api, TIFFNumberOfTiles)                                                                      \
    X(api, TIFFGetStrileOffset)                                                                    \
    X(api, TIFFGetStrileByteCount)                                                                 \
    X(api, TIFFWriteRawStrip)                                                                      \
    X(api, TIFFWriteScanline)

typedef struct TiffApi {
    TIFF_FUNCTIONS(LIBRARY_POINTER, unused)
} TiffApi;

typedef struct TiffFile {
    const TiffApi *api;
    TIFF *handle;
    Cursor cursor; /* when writing, only its offset is used */
    size_t size;
    bool is_output;
    Buffer written;
} TiffFile;

bool tiff_open_input(TiffFile *file, const FileBytes *input, Error *error);
bool tiff_open_output(TiffFile *file, bool is_big, Error *error);
void tiff_close(TiffFile *file);

/* Forgets this thread's complaints: libtiff's errors, and its warnings of lost data. */
void tiff_clear_complaints(void);
bool tiff_has_complaint(void);
/* Gives the first complaint as the cause. Returns false. */
bool tiff_fail(const TiffFile *file, Error *error);
