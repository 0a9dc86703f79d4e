/* An engine in the resident, for the callers that ask for one GPU with the same settings. */
#pragma once

#include <sys/queue.h>

#include "core/buffer.h"
#include "resident/protocol.h"

enum { KNOWN_RECIPES = 16 };

typedef struct Service {
    Engine *engine;

    pthread_mutex_t lock;
    PaceRecords paces;
    struct {
        Buffer bytes;
        uint64_t id;
    } recipes[KNOWN_RECIPES];
    size_t recipes_seen;

    TAILQ_HEAD(, Rider) riders; /* single tasks that wait to be run together */
    size_t groups;              /* that are running */
} Service;

Service *service_open(const EngineSettings *settings, Error *error);
void service_close(Service *service);

/* The same for equal bytes, so that one call finds the plans of another. */
uint64_t service_recipe_id(Service *service, const Buffer *bytes);

PaceRecords service_paces(Service *service);
void service_set_paces(Service *service, const PaceRecords *paces);

/*
 * Runs a coded task, together with those of other threads if the GPU is busy. Its callbacks may be
 * called on any of those threads, and must not wait.
 */
void service_run_grouped(Service *service, Device *gpu, size_t thread, Task *task);
