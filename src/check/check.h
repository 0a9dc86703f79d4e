/* Holds a backend against the plain C reference: for --self-test and the unit tests. */
#pragma once

#include "core/backend.h"

typedef struct CheckSettings {
    uint64_t seed;
    size_t rounds;      /* random cases for each family */
    const char *family; /* NULL for all */
    bool timed;         /* also time a larger image on both */
    Pool *pool;         /* for the backend's tasks */
    bool may_decline;   /* a case that ends in TASK_TOO_LARGE is left out, and is no failure */
} CheckSettings;

/* What became of one family of kernels, such as "resize 8-bit". */
typedef struct CheckResult {
    const char *family;
    size_t cases;
    const char *failure; /* NULL, or the first case that differs and where */
    double reference_ms, backend_ms;
} CheckResult;

typedef void CheckListener(void *context, const CheckResult *result);

/* True if every case gave the reference's bytes. A `family` that does not exist is a failure. */
bool check_backend(Backend *backend, const CheckSettings *settings, CheckListener *listen,
                   void *context);
