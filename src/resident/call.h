/* Sends tasks to the resident, and serves their sources and sinks until they end. */
#pragma once

#include "core/buffer.h"
#include "resident/protocol.h"

typedef struct Connection {
    int channel;            /* -1 once it has broken */
    atomic_size_t *waiting; /* counts the connections that wait for the GPU */
    Buffer recipe;          /* the one that the resident has */
    Buffer scratch;
    char decoder[sizeof((TaskEnd *)NULL)->decoder];
} Connection;

/* As Backend.run(). Whatever goes wrong on the other side is TASK_DEVICE_FAILED. */
void call_resident(Connection *connection, Task *const *tasks, size_t count);
/* The first half of that: the Call and its tasks. */
bool call_send(Connection *connection, Task *const *tasks, size_t count);
/* About the most memory that a call takes for this task. */
size_t call_bytes(const Task *task);
void connection_free_buffers(Connection *connection);
