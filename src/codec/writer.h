/* A Writer as encoders see it. */
#pragma once

#include "codec/format.h"
#include "codec/metadata/metadata.h"

struct Writer {
    RowSink sink;
    WriteJob job;
    WriteSettings settings;
    Metadata metadata;
    const Encoder *encoder;
    void *state;
    size_t next_row;
    Buffer pending; /* bytes of the file that are yet to be written; encoders may append */
};

/* Adds bytes to the file. Small writes are gathered, so a small file takes one system call. */
bool writer_put(Writer *writer, const void *bytes, size_t size, Error *error);
/* Room for `size` bytes of the file, to be filled before the next call. NULL on failure. */
uint8_t *writer_claim(Writer *writer, size_t size, Error *error);
/* An Encoder's write_row() for samples that are stored as they are in memory. */
bool writer_put_row(Writer *writer, const uint8_t *row, Error *error);
