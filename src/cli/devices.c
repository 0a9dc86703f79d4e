/* --list-devices and --self-test */
#include <stdio.h>

#include "check/check.h"
#include "cli/actions.h"
#include "cli/environment.h"
#include "cli/message.h"
#include "cli/process.h"
#include "resident/client.h"

enum { SELF_TEST_SEED = 1, SELF_TEST_ROUNDS = 10 };

static void describe_gpu(int index)
{
    GpuInfo info;
    Error error;
    if (!gpu_describe(index, &info, &error)) {
        printf("gpu:%d  %s\n", index, error.text);
        return;
    }
    /* Scripts count on five fields. */
    printf(
        "gpu:%d  %s, compute capability %d.%d, %zu MiB, %d multiprocessors, JPEG engines unused\n",
        index, info.name, info.major, info.minor, info.memory_bytes / MIB, info.multiprocessors);
}

Outcome list_devices(void)
{
    Error reason;
    int count = gpu_count(&reason);
    if (count == 0)
        printf("0 GPUs: %s\n", reason.text);
    else
        printf("%d GPU%s\n", count, count == 1 ? "" : "s");
    for (int i = 0; i < count; i++)
        describe_gpu(i);
    pid_t resident = resident_process();
    if (resident != 0)
        printf("resident: process %ld\n", (long)resident);
    return OUTCOME_DONE;
}

static void print_family(void *context, const CheckResult *result)
{
    printf("%-26s %6zu", result->family, result->cases);
    if (result->failure)
        printf("  differs: %s\n", result->failure);
    else if (result->backend_ms > 0)
        printf(" %13.3f %10.3f %8.1fx  ok\n", result->reference_ms, result->backend_ms,
               result->reference_ms / result->backend_ms);
    else
        printf(" %13s %10s %9s  ok\n", "-", "-", "-");
    fflush(stdout);
}

static bool print_bandwidth(Backend *gpu)
{
    GpuBandwidth bandwidth;
    Error error;
    if (!gpu_measure_bandwidth(gpu, &bandwidth, &error)) {
        printf("copies failed: %s\n", error.text);
        return false;
    }
    printf("copies: upload %.1f GB/s, download %.1f GB/s, on the device %.1f GB/s\n",
           bandwidth.upload, bandwidth.download, bandwidth.device);
    return true;
}

static Outcome test_backend(Backend *backend, bool is_gpu)
{
    const CheckSettings settings = {
        .seed = SELF_TEST_SEED, .rounds = SELF_TEST_ROUNDS, .timed = true};
    printf("device: %s (%s)\n", backend->name, backend->description);
    printf("%-26s %6s %13s %10s %9s\n", "kernels", "cases", "reference ms", "device ms",
           "speed-up");
    bool passed = check_backend(backend, &settings, print_family, NULL);
    if (is_gpu && !print_bandwidth(backend))
        passed = false;
    backend->close(backend);
    puts(passed ? "PASS" : "FAIL");
    return passed ? OUTCOME_DONE : OUTCOME_FAILURES;
}

Outcome self_test(const Command *command)
{
    const EngineSettings *engine = &command->engine;
    Error error;
    if (engine->device != DEVICE_CPU) {
        GpuSettings settings = engine->gpu;
        if (!read_gpu_environment(&settings, &error)) {
            message(NULL, "%s", error.text);
            return OUTCOME_USAGE;
        }
        Backend *gpu = process_open_gpu(&(GpuRequest){.settings = settings}, &error);
        if (gpu)
            return test_backend(gpu, true);
        if (engine->device == DEVICE_GPU) {
            message(NULL, "cannot use the GPU: %s", error.text);
            return OUTCOME_NO_GPU;
        }
        printf("no GPU: %s\n", error.text);
    }
    Backend *cpu = cpu_open(engine->simd, &error);
    if (cpu)
        return test_backend(cpu, false);
    message(NULL, "%s", error.text);
    return OUTCOME_FAILURES;
}
