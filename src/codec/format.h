/* What every format implements, and what the layer knows of each. */
#pragma once

#include "codec/codec.h"

/* Each function may rely on those before it having succeeded, but for close(), which always runs.
 */
typedef struct Decoder {
    const char *name;
    size_t state_size; /* of reader->state, which starts zeroed */
    /* Fills in the header and metadata. Calls reader_set_shape() before it takes much memory. */
    bool (*open)(Reader *reader, Error *error);
    bool (*start)(Reader *reader, Error *error);
    bool (*read_row)(Reader *reader, uint8_t *row, Error *error);
    bool (*finish)(Reader *reader, Error *error); /* optional: checks what follows the last row */
    void (*close)(Reader *reader);                /* optional */
} Decoder;

typedef struct Encoder {
    size_t state_size; /* of writer->state, which starts zeroed */
    size_t (*memory)(const Shape *shape, const WriteSettings *settings); /* optional */
    bool (*start)(Writer *writer, Error *error);
    bool (*write_row)(Writer *writer, const uint8_t *row, Error *error);
    bool (*finish)(Writer *writer, Error *error); /* optional */
    void (*close)(Writer *writer);                /* optional */
} Encoder;

extern const Decoder png_decoder, jpeg_decoder, pnm_decoder, webp_decoder, tiff_decoder;
extern const Encoder png_encoder, jpeg_encoder, pnm_encoder, pfm_encoder, npy_encoder, webp_encoder,
    tiff_encoder;

typedef struct FormatInfo {
    const char *name;
    const char *extensions[4]; /* the usual one first */
    const char *library;       /* if the build may lack it */
    const Decoder *decoder;
    const Encoder *encoder;
    SampleType shallowest, deepest;
    int channels[4];    /* what it stores for 1 to 4 */
    size_t max_side;    /* 0 if only MAX_SIDE applies */
    size_t max_profile; /* in bytes; 0 if it holds none */
} FormatInfo;

const FormatInfo *format_info(Format format);
