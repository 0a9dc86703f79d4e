#include "engine/device.h"

#include <stdlib.h>

#include "core/clock.h"
#include "plan/plan.h"

Device *device_open(Backend *backend, bool is_gpu, size_t threads, Error *error)
{
    Device *device = calloc(1, sizeof *device + threads * sizeof(Workspace *));
    if (!device) {
        backend->close(backend);
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    device->backend = backend;
    device->is_gpu = is_gpu;
    device->paces[0] = device->paces[1] = PACE_UNKNOWN;
    device->threads = threads;
    return device;
}

void device_close(Device *device)
{
    if (!device)
        return;
    for (size_t i = 0; i < device->threads; i++)
        if (device->workspaces[i])
            device->backend->close_workspace(device->workspaces[i]);
    device->backend->close(device->backend);
    free(device);
}

static Workspace *workspace_for(Device *device, size_t thread, Error *error)
{
    ASSERT(thread < device->threads);
    if (device->is_lost) {
        *error = device->loss;
        return NULL;
    }
    if (!device->workspaces[thread])
        device->workspaces[thread] = device->backend->open_workspace(device->backend, error);
    return device->workspaces[thread];
}

void device_run(Device *device, size_t thread, Task *const *tasks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        ASSERT(device->backend->is_resident ||
               !plan_origin(tasks[i]->targets[0].plan)->request.omits_weights);
    Error error;
    Workspace *workspace = workspace_for(device, thread, &error);
    if (workspace) {
        device->backend->run(workspace, tasks, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tasks[i]->status = device->is_gpu ? TASK_DEVICE_FAILED : TASK_FAILED;
        tasks[i]->error = error;
        if (tasks[i]->finished)
            tasks[i]->finished(tasks[i]);
    }
}

static double reference_ms(const Device *device, const Cost *cost, size_t threads)
{
    if (!device->is_gpu)
        return cost_on_cpu(cost, threads);
    return cost_on_gpu(cost, threads) + (device->backend->is_resident ? cost_of_resident(cost) : 0);
}

static Pace *pace_for(Device *device, const Cost *cost)
{
    return &device->paces[cost->coded > cost->host];
}

double device_estimate_ms(Device *device, const Cost *cost, size_t threads)
{
    return reference_ms(device, cost, threads) * pace_factor(pace_for(device, cost), clock_ms());
}

void device_note_time(Device *device, const Cost *cost, size_t threads, double measured_ms)
{
    pace_note(pace_for(device, cost), reference_ms(device, cost, threads), measured_ms, clock_ms());
}
