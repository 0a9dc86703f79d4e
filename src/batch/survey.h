/*
 * Looks at every input and output before anything is written, so that what is skipped or refused
 * depends on the order of the inputs alone, and never on that of the threads.
 */
#pragma once

#include "batch/run.h"
#include "files/claim.h"
#include "files/inputs.h"

typedef struct Survey {
    Run *run;
    Inputs *inputs;
    Claim *claims;      /* run->output_count for each item */
    KeySet input_files; /* made only if an output may turn out to be one of them */
} Survey;

bool survey_take(Survey *survey, Run *run, Inputs *inputs, Error *error);
void survey_free(Survey *survey);

const Claim *survey_claims(const Survey *survey, const Item *item);
/* Whether any output of the item is to be written. */
bool survey_has_work(const Survey *survey, const Item *item);

/* For a name that could not be known beforehand, as that of a frame. Finds no collisions. */
Claim survey_claim_late(const Survey *survey, const char *name, struct timespec input_time);
