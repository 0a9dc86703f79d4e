/* What a format implements to be read, and the Reader as it sees it. */
#pragma once

#include "codec/cursor.h"
#include "codec/metadata/colour.h"

/* Each function may rely on those before it having succeeded, but close() always runs. */
typedef struct Decoder {
    const char *name;
    size_t state_size;          /* of reader->state, which starts zeroed */
    bool (*load)(Error *error); /* optional: of its library */
    /* Fills in the header and metadata. Calls reader_set_shape() before it takes much memory. */
    bool (*open)(Reader *reader, Error *error);
    /* If open() set header.coded: finds the data for a device, in a file in memory. */
    bool (*find_coded)(Reader *reader, CodedSource *source);
    bool (*start)(Reader *reader, Error *error);
    bool (*read_row)(Reader *reader, uint8_t *row, Error *error);
    /* Optional: RowSource's finish(). It heeds `reader->source.defers`. */
    void (*finish_row)(const Reader *reader, size_t y, uint8_t *row, uint8_t *scratch);
    bool (*finish)(Reader *reader, Error *error); /* optional: checks what follows the last row */
    unsigned (*find_losses)(Reader *reader);      /* optional: those that take a search to find */
    void (*close)(Reader *reader);                /* optional */
    const struct Decoder *second; /* optional: may open a file that this one refuses */
} Decoder;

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
    Metadata metadata;
    unsigned losses; /* may grow as rows are read */

    Buffer whole;  /* see reader_whole_file() */
    Shape decoded; /* the header's, shrunk */
    size_t next_row;
    Transform *transform;
    uint8_t *cmyk_row;
    bool found_damage, gave_up;
    Error warning;
};

/* Checks the limits. */
bool reader_set_shape(Reader *reader, Shape shape, Error *error);
/* The first warning is kept, unless damage is found later. */
void reader_warn(Reader *reader, const char *text);
void reader_warn_of_more_images(Reader *reader);
void reader_warn_of_more_bands(Reader *reader);
/* Warns of image data that could be read to its end, but looks wrong. */
void reader_suspect_damage(Reader *reader, const char *text);
/* Whether to go on after the loss of data that `error` describes; if so it becomes the warning. */
bool reader_tolerates(Reader *reader, const Error *error);
/* All `input.size` bytes, which stay until the reader closes. NULL on failure. */
const uint8_t *reader_whole_file(Reader *reader, Error *error);
/* Appends the whole file to `buffer`, from `offset` on. */
bool reader_load(Reader *reader, size_t offset, Buffer *buffer, Error *error);
