/* What a format implements to be written, and the Writer as it sees it. */
#pragma once

#include "codec/frames/frames.h"

/* Each function may rely on those before it having succeeded, but close() always runs. */
typedef struct Encoder {
    size_t state_size;                             /* of writer->state, which starts zeroed */
    size_t (*memory)(const WriteRequest *request); /* optional */
    bool (*start)(Writer *writer, Error *error);   /* optional */
    /* Without it, finish() finds all rows in writer->image. */
    bool (*write_row)(Writer *writer, const uint8_t *row, Error *error);
    /* In its place, of a frame encoder. A part is a file of the format, or else bare pixels. */
    bool (*add_frame)(Writer *writer, FramePart *part, Error *error);
    bool takes_pixels;
    bool (*finish)(Writer *writer, Error *error); /* optional */
    void (*close)(Writer *writer);                /* optional */
    /* Optional: whether it searches for the quality of fit.h by itself. */
    bool (*fits_itself)(const WriteRequest *request);
    /* If the format has `coded`: writer_coding() and write_coded() of codec.h. */
    bool (*choose_coding)(const WriteRequest *request, Coding *coding);
    bool (*write_coded)(const WriteRequest *request, const CodedPiece *piece, Error *error);
} Encoder;

struct Writer {
    RowSink sink;
    WriteRequest request;
    WriteSettings settings;
    Metadata metadata; /* what the file is to carry */
    const Encoder *encoder;
    void *state;
    size_t next_row, frames_added, bytes_given;
    Image image;
    Buffer pending; /* bytes of the file that are yet to be written; encoders may append */
};

/* Adds bytes to the file. Small writes are gathered, so a small file takes one system call. */
bool writer_put(Writer *writer, const void *bytes, size_t size, Error *error);
/* Room for `size` bytes of the file, to be filled before the next call. NULL on failure. */
uint8_t *writer_claim(Writer *writer, size_t size, Error *error);
/* An Encoder's write_row() for samples that are stored as they are in memory. */
bool writer_put_row(Writer *writer, const uint8_t *row, Error *error);
