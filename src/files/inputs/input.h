/* One input of a run. There may be millions, so it is small. */
#pragma once

#include <stdatomic.h>
#include <string.h>

#include "core/error.h"
#include "core/size.h"
#include "files/key.h"

typedef struct Piped Piped;

typedef struct Input {
    char *path;      /* "-" is standard input */
    uint32_t below;  /* where the part below its -R operand starts, else its base name */
    int error;       /* the errno value that rules it out, or 0 */
    bool foreign;    /* it is another shard's, and only its names matter */
    bool yields;     /* a walk found it, in a format that walks once passed over; see selection.h */
    bool has_rivals; /* see rivals.h */
    bool is_deferred;     /* to be read frame by frame, after the others */
    atomic_bool is_taken; /* by a worker */
    bool regular;         /* this and the next two are set by input_examine() */
    size_t size;
    Key file;
    Piped *piped; /* what a pipe gave, from when it is read until it is used */
} Input;

static inline bool is_standard_stream(const char *name)
{
    return strcmp(name, "-") == 0;
}

/* How much work an input is taken to be, before it is opened. */
static inline size_t input_weight(const Input *input)
{
    return input->size + 4 * KIB;
}

/* Fills in what stat() knows of the input, or its error. Gives the time of its last change. */
struct timespec input_examine(Input *input);
/* False, with the cause, if the input has an error. */
bool input_check(const Input *input, Error *error);
/* A descriptor for the caller to close, or -1. */
int input_open(const Input *input, Error *error);
/* With the usual 64 KiB, both ends of a pipe spend their time waking each other. */
void widen_pipe(int fd);
