#include "batch/rounds.h"

bool output_measures(const Output *output)
{
    return !output->is_settled && output->plan && plan_measures(cached_plan(output->plan));
}

static Target *find_target(const Task *task, const Plan *plan)
{
    for (size_t i = 0; i < task->target_count; i++)
        if (measurements_agree(task->targets[i].plan, plan))
            return &task->targets[i];
    return NULL;
}

bool round_begin(Output *outputs, size_t count, Task *task, Error *error)
{
    for (Output *output = outputs; output < outputs + count; output++) {
        if (!output_measures(output))
            continue;
        const Plan *plan = cached_plan(output->plan);
        if ((output->target = find_target(task, plan)))
            continue;
        if (!meter_open(&output->meter, plan, error))
            return false;
        output->target = &task->targets[task->target_count++];
        *output->target = (Target){.plan = plan, .sink = &output->meter.sink};
    }
    return true;
}

void round_end(Output *outputs, size_t count)
{
    for (Output *output = outputs; output < outputs + count; output++) {
        if (!output_measures(output))
            continue;
        const Target *target = output->target;
        if (target->failed) {
            output_fail(output, &target->error, false);
            continue;
        }
        const char *warning = meter_conclude((const Meter *)target->sink, &output->findings);
        if (warning)
            output->step_warning = warning;
        /* A shared measurement counts once, but any output may be asked for the decoding. */
        Stage end = target->sink == &output->meter.sink ? STAGE_ENCODE : STAGE_FILTER;
        for (Stage stage = 0; stage < end; stage++)
            output->measuring_ms[stage] += target->ms[stage];
    }
}
