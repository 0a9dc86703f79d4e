/* Which outputs of a run may be written: not one that is skipped, taken or an input. */
#pragma once

#include <pthread.h>

#include "files/inputs/find.h"

typedef enum ClaimKind {
    CLAIM_UNNAMED, /* its input failed before it had a name */
    CLAIM_WRITE,
    CLAIM_SKIP,
    CLAIM_TAKEN,    /* by an earlier output */
    CLAIM_IS_INPUT, /* of this run */
    CLAIM_IS_REPORT,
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
    bool is_replacement; /* of its own input */
    bool yields;         /* to the others that want its name */
    bool is_shared;      /* a device, such as /dev/null, which any number of outputs may go to */
} Claim;

typedef struct Claims {
    const OutputSettings *settings;
    Inputs *inputs;
    size_t per_input;
    Claim *all;
    const InputSettings *input_settings;
    KeySet input_files; /* made only if an output may turn out to be one of them */
    Key report;         /* its file, or zeros */
    bool report_has_bytes;
    pthread_mutex_t late_lock;
    void *late_names; /* a tree of the late claims of inputs that have rivals */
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
                   const InputSettings *input_settings, const OutputSettings *settings);
/* Looks at the place of one output. Threads may add different claims at once. */
void claims_add(Claims *claims, FolderMemo *memo, const Input *input, size_t index,
                const char *name, struct timespec input_time);
/* Once all are added: refuses collisions, in the order of the inputs, and protects the inputs. */
bool claims_settle(Claims *claims, bool expects_late_ones);
/* Whether the report is a file that the run reads. */
bool claims_report_is_input(const Claims *claims);
/* For a name that could not be known beforehand, as that of a frame. The first to ask gets it. */
Claim claims_add_late(Claims *claims, const Input *input, size_t index, const char *name,
                      struct timespec input_time);
void claims_free(Claims *claims);

/* One for each output of the input. */
Claim *claims_of(const Claims *claims, const Input *input);
/* Whether any output of the input is to be written. */
bool claims_have_work(const Claims *claims, const Input *input);
