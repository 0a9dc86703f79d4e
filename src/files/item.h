/* One input of a run. There may be millions, so it is small. */
#pragma once

#include <string.h>

#include "files/key.h"

typedef struct Piped Piped;

typedef struct Item {
    char *path;     /* "-" is standard input */
    uint32_t below; /* where the part below its -R operand starts, else its base name */
    int error;      /* the errno value that rules it out, or 0 */
    bool foreign;   /* it is another shard's, and only its names matter */
    bool regular;   /* this and the next two are set by item_examine() */
    size_t size;
    Key file;
    Piped *piped; /* what a pipe gave, from when it is read until it is used */
} Item;

static inline bool is_standard_stream(const char *name)
{
    return strcmp(name, "-") == 0;
}
