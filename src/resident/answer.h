/* Runs the tasks of an order, with the caller at the other end of their sources and sinks. */
#pragma once

#include "resident/order.h"

typedef struct Answer {
    Order order; /* first, so that it converts back */
    int channel;
    size_t thread;
    Buffer replies;  /* that are yet to be sent */
    bool is_grouped; /* with the tasks of others, who must not wait for this caller */
    bool needs_rows; /* it could not get them while it was grouped */
    bool is_broken, gpu_has_failed;
    double patience_ms;
    _Atomic double hangs_at; /* 0, or when the GPU is overdue */
} Answer;

/* After order_read(). Sets `is_broken` if the caller is of no more use. */
void answer_order(Answer *answer, Device *gpu);
