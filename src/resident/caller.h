/* The resident's conversation with one caller. */
#pragma once

#include "resident/answer.h"
#include "resident/lifetime.h"

enum { MOST_SERVICES = 16 };

/* What all conversations share. It lasts as long as the process. */
typedef struct Residence {
    EngineSettings settings; /* but for `gpu` */
    const Address *address;
    Lifetime lifetime;
    pthread_mutex_t lock;
    Service *services[MOST_SERVICES];
    size_t service_count;
} Residence;

/* Begins to start the GPU that `first` asks for. */
bool residence_open(Residence *residence, const EngineSettings *settings, const Address *address,
                    const Hello *first);

/* Takes over the channel. `answer` is the thread's own, and starts as zeros but for `thread`. */
void serve_caller(Residence *residence, Answer *answer, int channel);
