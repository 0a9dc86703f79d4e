/* When the resident ends: some time after its last work, or once it is told to and is idle. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Lifetime {
    pthread_mutex_t lock;
    int wake_fd; /* readable when it is time to look again, sooner than lifetime_look() said */
    size_t busy;
    double idle_until;
    bool is_closing;
} Lifetime;

bool lifetime_init(Lifetime *lifetime, double seconds);

/* False once it is closing. */
bool lifetime_begin_work(Lifetime *lifetime);
/* It now lasts at least `seconds` more. */
void lifetime_end_work(Lifetime *lifetime, double seconds);
/* It lasts at most `seconds` more, unless work comes. */
void lifetime_shorten(Lifetime *lifetime, double seconds);
void lifetime_close(Lifetime *lifetime);

typedef enum LifeStage { LIFE_OPEN, LIFE_CLOSING, LIFE_OVER } LifeStage;
/* Sets how long the answer may be trusted. */
LifeStage lifetime_look(Lifetime *lifetime, int *ms);
