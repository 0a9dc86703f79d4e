/* Whether an output may be written. One is kept for every output of a run, so it is small. */
#pragma once

#include "files/key.h"

typedef enum Verdict {
    VERDICT_UNNAMED, /* its input failed before it had a name */
    VERDICT_WRITE,
    VERDICT_SKIP,
    VERDICT_TAKEN,    /* by an earlier output */
    VERDICT_IS_INPUT, /* of this run */
} Verdict;

typedef struct Claim {
    Key name;          /* the same for every spelling; first, so that it leads to its claim */
    Key file;          /* the regular file that is there, or zeros */
    const char *rival; /* the input that has taken it */
    int error;         /* see Place */
    uint8_t verdict;
    uint8_t kind; /* a PlaceKind */
    bool is_link;
    bool is_shared; /* a device, such as /dev/null, which any number of outputs may go to */
} Claim;
