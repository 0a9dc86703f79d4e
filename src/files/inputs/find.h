/* Finds the inputs: operands, lists of names and folders. */
#pragma once

#include "files/inputs/selection.h"
#include "files/naming.h"

typedef struct InputSettings {
    char *const *operands; /* "-" is standard input */
    size_t operand_count;
    const char *files_from; /* or NULL */
    bool null_separated, recursive;
    bool tar;                        /* each input is an archive of images */
    bool stream;                     /* each input is a run of images */
    size_t shard_index, shard_count; /* 0 of 1 without --shard */
    Selection selection;
    Key side_files[MAX_STEPS + 1]; /* kernels, overlays and the list, which are inputs too */
    size_t side_file_count;
} InputSettings;

/* Once for each step, and for the list. */
void inputs_note_side_file(InputSettings *settings, const char *path);

typedef struct Inputs {
    Input *all;
    size_t count;
    UnreadImages unread;
} Inputs;

/*
 * A folder that cannot be read is an input with an error. Failures are usage errors. `naming` tells
 * which folders hold outputs, and may be NULL. The list is to be freed in any case.
 */
bool inputs_find(Inputs *inputs, const InputSettings *settings, const Naming *naming, Error *error);
void inputs_free(Inputs *inputs);
