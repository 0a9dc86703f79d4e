/* Reads a caller's tasks, and trusts none of what it reads. */
#pragma once

#include "resident/service.h"

/* The memory behind one Target. */
typedef struct OrderedTarget {
    RowSink sink;
    struct OrderedTask *owner;
    CachedPlan *plan;
} OrderedTarget;

/* A task whose source, sinks and callbacks are still to be set. */
typedef struct OrderedTask {
    Task task; /* first, so that it converts back */
    RowSource source;
    struct Order *order;
    uint32_t index;
    OrderedTarget *targets;
} OrderedTask;

/* The tasks of one Call. It starts as zeros but for the first three, and is reused. */
typedef struct Order {
    Service *service;
    const Backend *backend;
    size_t most_pixels; /* of any image */

    Buffer packed_recipe;
    Recipe recipe; /* its arrays are the order's own */
    uint64_t recipe_id;
    Buffer files;

    bool is_timed;
    OrderedTask *all;
    Task **tasks;
    size_t count;
    size_t budgeted;
} Order;

/* False for nonsense, and for more than the resident can hold. Needs order_end() either way. */
bool order_read(Order *order, int channel, const Call *call);
void order_end(Order *order);
/* Frees all but `files`, which is kept for the next caller if it is small. */
void order_forget_caller(Order *order);
