#include "cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/pages.h"
#include "cpu/pipeline.h"
#include "cpu/reference.h"

/* A workspace keeps no more than this for its next task, as the memory budget ignores idle ones. */
#define KEPT_BYTES (48 * MIB)

typedef struct CpuBackend {
    Backend backend;
    bool is_reference;
    Tuning tuning;
} CpuBackend;

typedef struct CpuWorkspace {
    const CpuBackend *cpu;
    uint8_t *memory;
    size_t bytes;
} CpuWorkspace;

static Workspace *open_workspace(Backend *backend, Error *error)
{
    CpuWorkspace *workspace = calloc(1, sizeof *workspace);
    if (workspace)
        workspace->cpu = (CpuBackend *)backend;
    else
        (void)FAIL_MEMORY(error);
    return (Workspace *)workspace;
}

static void release_memory(CpuWorkspace *workspace)
{
    free(workspace->memory);
    workspace->memory = NULL;
    workspace->bytes = 0;
}

static void close_workspace(Workspace *workspace)
{
    if (workspace)
        release_memory((CpuWorkspace *)workspace);
    free(workspace);
}

static bool reserve_memory(CpuWorkspace *workspace, size_t bytes)
{
    if (bytes <= workspace->bytes)
        return true;
    release_memory(workspace);
    workspace->memory = allocate_pages(bytes);
    workspace->bytes = workspace->memory ? bytes : 0;
    return workspace->memory;
}

static void stream(CpuWorkspace *workspace, Task *task)
{
    Pipeline pipeline;
    size_t warm_bytes = workspace->bytes;
    if (pipeline_lay_out(&pipeline, task, &workspace->cpu->tuning) &&
        reserve_memory(workspace, pipeline.bytes)) {
        PageWarming warming;
        bool is_cold = pipeline.bytes > warm_bytes && pipeline.threads > 1;
        warming_begin(&warming, is_cold ? task->pool : NULL, workspace->memory, pipeline.bytes);
        pipeline_settle(&pipeline, workspace->memory);
        pipeline_run(&pipeline, task);
        warming_end(&warming);
    } else {
        (void)FAIL_MEMORY(&task->error);
        task->status = TASK_FAILED;
    }
    free(pipeline.nodes);
    if (workspace->bytes > KEPT_BYTES)
        release_memory(workspace);
}

static void run(Workspace *opaque, Task *const *tasks, size_t count)
{
    CpuWorkspace *workspace = (CpuWorkspace *)opaque;
    for (size_t i = 0; i < count; i++) {
        Task *task = tasks[i];
        task->decoder = NULL;
        for (size_t k = 0; k < task->target_count; k++) {
            task->targets[k].failed = false;
            memset(task->targets[k].ms, 0, sizeof task->targets[k].ms);
        }
        if (workspace->cpu->is_reference)
            reference_run(task);
        else
            stream(workspace, task);
        if (task->finished)
            task->finished(task);
    }
}

static size_t host_bytes(const Backend *backend, const Task *task)
{
    const CpuBackend *cpu = (const CpuBackend *)backend;
    Pipeline pipeline;
    if (cpu->is_reference || !pipeline_lay_out(&pipeline, task, &cpu->tuning))
        return reference_bytes(task);
    free(pipeline.nodes);
    return pipeline.bytes;
}

static bool is_saturated(Backend *backend)
{
    return false;
}

static void close_backend(Backend *backend)
{
    free(backend);
}

Tuning cpu_tuning(Simd simd)
{
    return (Tuning){kernels_for(simd), .band_bytes = 256 * KIB, .thread_cost = 24 * MIB};
}

Backend *cpu_open_tuned(const Tuning *tuning, Error *error)
{
    CpuBackend *cpu = calloc(1, sizeof *cpu);
    if (!cpu) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    cpu->backend = (Backend){
        .name = "cpu",
        .open_workspace = open_workspace,
        .close_workspace = close_workspace,
        .run = run,
        .host_bytes = host_bytes,
        .is_saturated = is_saturated,
        .close = close_backend,
    };
    snprintf(cpu->backend.description, sizeof cpu->backend.description, "%s",
             tuning ? tuning->kernels.name : "plain C");
    cpu->is_reference = !tuning;
    if (tuning)
        cpu->tuning = *tuning;
    return &cpu->backend;
}

Backend *cpu_open(Simd simd, Error *error)
{
    if (simd > cpu_best_simd()) {
        error_set(error, "this processor lacks those vector instructions");
        return NULL;
    }
    if (simd == SIMD_NONE)
        return cpu_open_tuned(NULL, error);
    Tuning tuning = cpu_tuning(simd);
    return cpu_open_tuned(&tuning, error);
}

bool cpu_run_plan(const Plan *plan, RowSource *source, RowSink *sink, Error *error)
{
    CpuBackend cpu = {.tuning = cpu_tuning(cpu_best_simd())};
    CpuWorkspace workspace = {.cpu = &cpu};
    Target target = {.plan = plan, .sink = sink};
    Task task = {.source = source, .targets = &target, .target_count = 1};
    stream(&workspace, &task);
    release_memory(&workspace);
    if (task.status != TASK_DONE)
        return FAIL(error, "%s", task.error.text);
    return !target.failed || FAIL(error, "%s", target.error.text);
}
