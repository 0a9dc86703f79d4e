/* Bounds the bytes of the images in flight. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct Budget {
    size_t limit, taken;
    size_t next_ticket, serving;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} Budget;

void budget_init(Budget *budget, size_t limit);

/*
 * Waits its turn, so that small images cannot starve a large one. More than the limit is granted
 * when nothing else is taken. The caller must hold no bytes, or it could wait for itself.
 */
void budget_take(Budget *budget, size_t bytes);
/* For one who holds bytes already: false where budget_take() would wait. */
bool budget_try(Budget *budget, size_t bytes);
void budget_give(Budget *budget, size_t bytes);
