/* One output of a job, from its name to its finished file. */
#pragma once

#include "batch/run.h"
#include "files/claim.h"
#include "files/outfile.h"

typedef struct Product {
    RowSink sink; /* opens the writer with the first row */
    bool is_settled;
    ResultStatus status; /* this and the next two say how */
    bool output_at_fault;
    Error error;

    OutRules rules;
    CachedPlan *plan;
    WriteJob write;
    Writer *writer;
    OutFile file;
    Target *output; /* its part of the task, once there is one */
    double *pass_ms;
    Path name; /* empty until it has one */
} Product;

void product_begin(Product *product);
void product_settle(Product *product, ResultStatus status);
void product_fail(Product *product, const Error *error, bool output_at_fault);

/* Settles it, unless the claim lets it be written. */
void product_obey(Product *product, const BatchSettings *settings, const Claim *claim);

/* Fills in `output` for a backend. `write` and `plan` must be set. */
bool product_attach(Product *product, const BatchSettings *settings, Target *output, Error *error);
/* After that: lets the backend code the output, if it is a JPEG that a device can make. */
void product_offer_coding(Product *product);
/* Drops all that a backend has written. */
void product_detach(Product *product);

void product_commit(Product *product);
