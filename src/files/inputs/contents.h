/* The bytes of an input: an open file, or memory. */
#pragma once

#include "codec/codec.h"
#include "core/buffer.h"
#include "files/inputs/input.h"

typedef struct Contents {
    FileBytes file;
    Buffer memory; /* kept from one file to the next */
    bool is_borrowed;
    bool wants_status;
    struct stat status; /* if so, of a file as it was opened; its mode is 0 for a pipe */
} Contents;

#define CONTENTS_CLOSED ((Contents){.file.fd = -1})

/*
 * Small files, and those in `coded_formats` of up to `coded_limit` bytes, are read whole and
 * closed. A pipe's first image stays with the input, so that it too can be opened again.
 */
bool contents_open(Contents *contents, Input *input, const ReadSettings *settings,
                   unsigned coded_formats, size_t coded_limit, Error *error);
/* Opens what the caller has put into `memory`. */
void contents_use_memory(Contents *contents);
/* Leaves `memory` to the caller. */
/* `owner` must stay open until these are closed. */
void contents_borrow(Contents *contents, const Contents *owner);
void contents_close(Contents *contents);

/* Frees what a pipe gave, once the input is not to be opened again. */
void input_forget_piped(Input *input);
