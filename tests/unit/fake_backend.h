/* A backend that copies its input, and fails, stalls or takes groups when told to. */
#pragma once

#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/backend.h"

typedef struct Fake {
    Backend backend;
    size_t host_bytes;
    atomic_uint stall_us;  /* for each run */
    size_t dies_at;        /* the task, counted from 1, from which on the device fails */
    size_t declines_every; /* as too large */
    bool lacks_workspaces, is_saturated;
    void (*inspect)(Task *const *tasks, size_t count); /* sees each run first */

    atomic_size_t tasks, jpeg_tasks, largest_group, running, most_running, workspaces;
    atomic_bool is_closed;
} Fake;

static inline void raise_to(atomic_size_t *most, size_t value)
{
    for (size_t seen = *most; seen < value && !atomic_compare_exchange_weak(most, &seen, value);)
        continue;
}

static inline Workspace *fake_open_workspace(Backend *backend, Error *error)
{
    Fake *fake = (Fake *)backend;
    if (fake->lacks_workspaces) {
        error_set(error, "no workspace");
        return NULL;
    }
    fake->workspaces++;
    return (Workspace *)fake;
}

static inline void fake_close_workspace(Workspace *workspace)
{
    ((Fake *)workspace)->workspaces--;
}

static inline bool copy_rows(Task *task, size_t rows)
{
    Image image;
    Target *output = &task->targets[0];
    bool read = image_allocate(&image, &output->plan->in, &task->error) &&
                task->source->read(task->source, image.data, image.stride, rows, &task->error);
    output->failed =
        read && !output->sink->write(output->sink, image.data, image.stride, rows, &output->error);
    image_free(&image);
    return read;
}

/* A task that goes wrong does so half way, with rows read and written. */
static inline TaskStatus fake_do(Fake *fake, Task *task)
{
    size_t number = ++fake->tasks;
    size_t height = task->targets[0].plan->in.height;
    bool dies = fake->dies_at != 0 && number >= fake->dies_at;
    bool declines = fake->declines_every != 0 && number % fake->declines_every == 0;
    if (!dies && !declines)
        return copy_rows(task, height) ? TASK_DONE : TASK_FAILED;
    copy_rows(task, height / 2);
    error_set(&task->error, dies ? "it is on fire" : "it is too large");
    return dies ? TASK_DEVICE_FAILED : TASK_TOO_LARGE;
}

static inline void fake_run(Workspace *workspace, Task *const *tasks, size_t count)
{
    Fake *fake = (Fake *)workspace;
    raise_to(&fake->largest_group, count);
    raise_to(&fake->most_running, atomic_fetch_add(&fake->running, count) + count);
    if (fake->inspect)
        fake->inspect(tasks, count);
    if (fake->stall_us > 0)
        usleep(fake->stall_us);
    for (size_t i = count; i-- > 0;) {
        fake->jpeg_tasks += tasks[i]->coded.coding.format == CODED_JPEG;
        tasks[i]->status = fake_do(fake, tasks[i]);
        fake->running--;
        if (tasks[i]->finished)
            tasks[i]->finished(tasks[i]);
    }
}

static inline size_t fake_host_bytes(const Backend *backend, const Task *task)
{
    return ((const Fake *)backend)->host_bytes;
}

static inline bool fake_is_saturated(Backend *backend)
{
    return ((Fake *)backend)->is_saturated;
}

static inline void fake_close(Backend *backend)
{
    ((Fake *)backend)->is_closed = true;
}

#define FAKE(device_name)                                                                          \
    ((Fake){.backend = {.name = {device_name},                                                     \
                        .group_tasks = 1,                                                          \
                        .group_pixels = 1,                                                         \
                        .open_workspace = fake_open_workspace,                                     \
                        .close_workspace = fake_close_workspace,                                   \
                        .run = fake_run,                                                           \
                        .host_bytes = fake_host_bytes,                                             \
                        .is_saturated = fake_is_saturated,                                         \
                        .close = fake_close}})
