/* Which outputs of a run may be written: not one that is skipped, taken or an input. */
#pragma once

#include "files/find.h"

typedef enum ClaimKind {
    CLAIM_UNNAMED, /* its input failed before it had a name */
    CLAIM_WRITE,
    CLAIM_SKIP,
    CLAIM_TAKEN,    /* by an earlier output */
    CLAIM_IS_INPUT, /* of this run */
} ClaimKind;

/* One is kept for every output of a run, so it is small. */
typedef struct Claim {
    Key name;          /* the same for every spelling; first, so that it converts to its claim */
    Key file;          /* the regular file that is there, or zeros */
    const char *rival; /* the input that has taken it */
    int error;         /* see Place */
    uint8_t kind;      /* a ClaimKind */
    uint8_t place;     /* a PlaceKind */
    bool is_link;
    bool is_shared; /* a device, such as /dev/null, which any number of outputs may go to */
} Claim;

typedef struct Claims {
    const OutputSettings *settings;
    Inputs *inputs;
    size_t per_input;
    Claim *all;
    KeySet input_files; /* made only if an output may turn out to be one of them */
} Claims;

/* The folder of a thread's last output, since most outputs lie beside the one before. */
typedef struct FolderMemo {
    Path spelling, canonical;
    bool is_detour; /* as missing/.., which leads somewhere only once it is made */
    Key key;
} FolderMemo;

void folder_memo_clear(FolderMemo *memo);

/* This and claims_settle() are false if memory is short. */
bool claims_create(Claims *claims, Inputs *inputs, size_t per_input,
                   const OutputSettings *settings);
/* Looks at the place of one output. Threads may add different claims at once. */
void claims_add(Claims *claims, FolderMemo *memo, const Input *input, size_t index,
                const char *name, struct timespec input_time);
/* Once all are added: refuses collisions, in the order of the inputs, and protects the inputs. */
bool claims_settle(Claims *claims, bool expects_late_ones);
/* For a name that could not be known beforehand, as that of a frame. Finds no collisions. */
Claim claims_add_late(const Claims *claims, const char *name, struct timespec input_time);
void claims_free(Claims *claims);

/* One for each output of the input. */
Claim *claims_of(const Claims *claims, const Input *input);
/* Whether any output of the input is to be written. */
bool claims_have_work(const Claims *claims, const Input *input);
