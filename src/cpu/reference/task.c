#include "cpu/reference.h"

#include "core/clock.h"

static bool run_output(Target *output, const Image *source)
{
    const Plan *plan = output->plan;
    Image image = *source;
    bool ok = true;
    for (size_t i = 0; ok && i < plan->pass_count; i++) {
        double start = clock_ms();
        Image next;
        ok = image_allocate(&next, &plan->passes[i].out, &output->error) &&
             reference_pass(&plan->passes[i], &image, &next, &output->error);
        if (i > 0)
            image_free(&image);
        image = next;
        double ms = clock_ms() - start;
        output->ms[STAGE_FILTER] += ms;
        if (output->pass_ms)
            output->pass_ms[i] += ms;
    }
    double start = clock_ms();
    ok = ok && output->sink->write(output->sink, image.data, image.stride, image.shape.height,
                                   &output->error);
    output->ms[STAGE_ENCODE] = clock_ms() - start;
    if (plan->pass_count > 0)
        image_free(&image);
    return ok;
}

void reference_run(Task *task)
{
    const Shape *shape = &task->targets[0].plan->in;
    double start = clock_ms();
    Image source;
    bool ok =
        image_allocate(&source, shape, &task->error) &&
        task->source->read(task->source, source.data, source.stride, shape->height, &task->error);
    double decode_ms = clock_ms() - start;
    for (size_t i = 0; ok && i < task->target_count; i++) {
        task->targets[i].ms[STAGE_DECODE] = decode_ms;
        task->targets[i].failed = !run_output(&task->targets[i], &source);
    }
    image_free(&source);
    task->status = ok ? TASK_DONE : TASK_FAILED;
}

size_t reference_bytes(const Task *task)
{
    size_t largest = 0;
    for (size_t i = 0; i < task->target_count; i++) {
        const Plan *plan = task->targets[i].plan;
        for (size_t k = 0; k < plan->pass_count; k++) {
            const Pass *pass = &plan->passes[k];
            Shape half = {pass->out.width, pass->in.height, pass->in.channels, SAMPLE_F32};
            if (pass->kind == PASS_MEASURE)
                half.height = 0;
            largest = size_max(largest, shape_bytes(&pass->in) + shape_bytes(&half) +
                                            shape_bytes(&pass->out));
        }
    }
    return shape_bytes(&task->targets[0].plan->in) + largest;
}
