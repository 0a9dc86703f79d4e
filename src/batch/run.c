#include "batch/run.h"

void run_report(Run *run, size_t count, ResultMaker *make, const void *context)
{
    pthread_mutex_lock(&run->observer_lock);
    for (size_t i = 0; i < count; i++) {
        Result result = make(context, i);
        if (result.status == RESULT_FAILED)
            run->has_failures = true;
        if (result.status != RESULT_DEFERRED)
            run->observer->result(run->observer, &result);
    }
    pthread_mutex_unlock(&run->observer_lock);
}

static Result copy_result(const void *context, size_t index)
{
    return *(const Result *)context;
}

void run_fail(Run *run, const char *input, const char *output, const Error *error)
{
    Result result = {
        .status = RESULT_FAILED,
        .input = input,
        .output = output,
        .error = error->text,
        .output_at_fault = output != NULL,
    };
    run_report(run, 1, copy_result, &result);
}

void run_expect(Run *run, size_t outputs, bool final)
{
    pthread_mutex_lock(&run->observer_lock);
    run->expected = outputs;
    run->observer->expect(run->observer, outputs, final);
    pthread_mutex_unlock(&run->observer_lock);
}

void run_expect_more(Run *run, size_t outputs, bool final)
{
    pthread_mutex_lock(&run->observer_lock);
    run->expected += outputs;
    run->observer->expect(run->observer, run->expected, final);
    pthread_mutex_unlock(&run->observer_lock);
}

static void announce(void *context, const Device *device, const char *why)
{
    Run *run = context;
    pthread_mutex_lock(&run->observer_lock);
    run->observer->device(run->observer, device->backend, why, device->start_ms);
    pthread_mutex_unlock(&run->observer_lock);
}

static void warn(void *context, const char *text)
{
    Run *run = context;
    pthread_mutex_lock(&run->observer_lock);
    run->observer->warning(run->observer, text);
    pthread_mutex_unlock(&run->observer_lock);
}

DeviceWatcher run_watcher(Run *run)
{
    return (DeviceWatcher){announce, warn, run};
}
