/* A Reader as decoders see it. */
#pragma once

#include "codec/cursor.h"
#include "codec/format.h"
#include "codec/metadata/colour.h"
#include "codec/metadata/metadata.h"

struct Reader {
    RowSource source;
    FileBytes input; /* with a file's size */
    Cursor cursor;
    ReadSettings settings;
    DecodeSettings decode;
    const Decoder *decoder;
    void *state;

    /* Set by the decoder's open(). */
    Header header;
    int file_channels, file_bits;
    bool is_cmyk; /* its rows are CMYK, as colour.h has them */
    bool is_lossless_webp;
    Metadata metadata;

    Shape decoded; /* the header's, shrunk */
    size_t next_row;
    bool drops_profile; /* it does not describe the rows that are handed out */
    Transform *transform;
    uint8_t *cmyk_row;
    bool found_damage, gave_up;
    Error warning;
};

/* Checks the limits. */
bool reader_set_shape(Reader *reader, Shape shape, Error *error);
/* The first warning stands, but one of damage replaces any other kind. */
void reader_warn(Reader *reader, const char *text);
void reader_warn_of_more_images(Reader *reader);
/* Whether to go on after the loss of data that `error` describes; if so it becomes the warning. */
bool reader_tolerates(Reader *reader, const Error *error);
/* Appends the whole file to `buffer`, from `offset` on. */
bool reader_load(Reader *reader, size_t offset, Buffer *buffer, Error *error);
