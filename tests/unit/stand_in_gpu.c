/*
 * The CPU backend posing as a GPU that leaves every JPEG to its caller. In a resident, files in the
 * folder $STAND_IN make it misbehave: `slow` holds up its start, `stall` holds up its tasks (and it
 * makes `stalled`), and `fail` fails them. With `absent` no process finds a GPU. A resident adds a
 * byte to `starts`.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "cpu/cpu.h"
#include "cuda/gpu.h"
#include "files/path.h"
#include "resident/server.h"

static void (*run_on_cpu)(Workspace *workspace, Task *const *tasks, size_t count);

static Path control(const char *name)
{
    Path path;
    const char *folder = getenv("STAND_IN");
    snprintf(path.text, sizeof path.text, "%s/%s", folder ? folder : "/nowhere", name);
    return path;
}

static bool is_told(const char *name)
{
    return resident_is_named(program_invocation_name) && access(control(name).text, F_OK) == 0;
}

static void mark(const char *name)
{
    int fd = open(control(name).text, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (fd >= 0 && (write(fd, "x", 1) != 1 || close(fd) != 0))
        abort();
}

static void wait_while_told(const char *name)
{
    while (is_told(name))
        usleep(2000);
}

static void run(Workspace *workspace, Task *const *tasks, size_t count)
{
    if (is_told("stall"))
        mark("stalled");
    wait_while_told("stall");
    if (!is_told("fail")) {
        run_on_cpu(workspace, tasks, count);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        tasks[i]->status = TASK_DEVICE_FAILED;
        error_set(&tasks[i]->error, "it is on fire");
        if (tasks[i]->finished)
            tasks[i]->finished(tasks[i]);
    }
}

const char *gpu_build(void)
{
    return "a stand-in for CUDA";
}

int gpu_count(Error *reason)
{
    error_set(reason, "there is none");
    return access(control("absent").text, F_OK) != 0;
}

bool gpu_describe(int index, GpuInfo *info, Error *error)
{
    *info = (GpuInfo){.name = "stand-in"};
    return true;
}

Backend *gpu_open(const GpuSettings *settings, Error *error)
{
    if (resident_is_named(program_invocation_name))
        mark("starts");
    wait_while_told("slow");
    Backend *backend = gpu_count(error) > 0 ? cpu_open(cpu_best_simd(), error) : NULL;
    if (!backend)
        return NULL;
    snprintf(backend->name, sizeof backend->name, "gpu:0");
    backend->takes = backend->gives = CODED_JPEG;
    backend->group_tasks = 8;
    backend->group_pixels = 100 * MIB;
    if (!run_on_cpu)
        run_on_cpu = backend->run;
    backend->run = run;
    return backend;
}

bool gpu_measure_bandwidth(Backend *backend, GpuBandwidth *bandwidth, Error *error)
{
    return FAIL(error, "it has no memory of its own");
}
