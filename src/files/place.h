/* What lies at an output's name. */
#pragma once

#include <sys/stat.h>

#include "files/path.h"

typedef enum PlaceKind {
    PLACE_VACANT,
    PLACE_FILE,   /* a regular file, to be replaced whole */
    PLACE_DIRECT, /* a pipe, a device or an open descriptor, to be written as it is */
} PlaceKind;

typedef struct Place {
    PlaceKind kind;
    int error; /* the errno value that rules out writing there, or 0 */
    bool is_link;
    struct stat status; /* zeros if nothing is there */
    Path target;        /* where the links lead, if it is one */
} Place;

/* "-" is standard output. */
void place_examine(Place *place, const char *name);
