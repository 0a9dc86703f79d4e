#include "engine/budget.h"

void budget_init(Budget *budget, size_t limit)
{
    *budget = (Budget){
        .limit = limit,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
}

static bool has_room(const Budget *budget, size_t bytes)
{
    return budget->taken == 0 ||
           (budget->taken <= budget->limit && bytes <= budget->limit - budget->taken);
}

void budget_take(Budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    size_t ticket = budget->next_ticket++;
    while (ticket != budget->serving || !has_room(budget, bytes))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->serving++;
    budget->taken += bytes;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

bool budget_try(Budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    bool granted = budget->serving == budget->next_ticket && has_room(budget, bytes);
    if (granted)
        budget->taken += bytes;
    pthread_mutex_unlock(&budget->lock);
    return granted;
}

void budget_give(Budget *budget, size_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    budget->taken -= bytes;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}
