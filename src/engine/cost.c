#include "engine/cost.h"

#include <math.h>

#include "plan/plan.h"

/* The reference machine is an H200 and one of its host's 16 cores, while all are busy. */
#define GPU_START_MS 270.0
#define QUEUE_START_MS 16.0
#define GPU_TASK_MS 0.05        /* launches and waits for one image */
#define TRANSFER_BYTE_MS 0.1e-6 /* through pinned memory, either way */
#define FILE_BYTE_MS 35e-6      /* decoding a JPEG photo whose size in pixels is not known */
#define FILE_MS 0.05            /* opening, naming and closing */
#define GPU_FILTER_SPEED 300.0  /* in cores */
#define GPU_CODEC_SPEED 40.0
#define SOCKET_TRANSFERS 3.0 /* a socket takes as long as this many transfers */

static void add_codec(Cost *cost, const Shape *shape, double ms, bool is_coded)
{
    *(is_coded ? &cost->coded : &cost->host) += ms;
    if (!is_coded)
        cost->transfer += (double)shape_bytes(shape) * TRANSFER_BYTE_MS;
}

void cost_add_source(Cost *cost, const Shape *shape, double decode_ms, bool is_coded)
{
    add_codec(cost, shape, decode_ms, is_coded);
    cost->transfer += GPU_TASK_MS;
}

/* Picoseconds for each sample of the input; 0 where the time follows the CPU's. */
static double gpu_sample_ps(const Pass *pass)
{
    Neighbourhood around = pass_neighbourhood(pass);
    double side = around.width;
    double bytes = (double)sample_bytes(pass->in.type);
    switch (pass->kind) {
    case PASS_MEDIAN: /* a sorting network, or a sort of all that lies under a tile of 32 */
        return side <= 7 ? 0.14 * side * side * fmax(bytes / 2, 1)
                         : 20 * bytes + 0.014 * (side + 31) * (side + 31);
    case PASS_DENSE: /* it sums directly what the CPU transforms */
        return !dense_suits_fourier(pass)
                   ? 0
                   : side * around.height * (pass->fixed_point ? 0.03 : 0.25);
    case PASS_BOX:
        return pass->fixed_point ? 4 : 10;
    case PASS_MORPHOLOGY:
        return bytes * (pass->morphology.disk ? 0.7 * side : 1.5 + 0.003 * (side + around.height));
    case PASS_BILATERAL:
        return (bytes == 1 ? 0.5 : 0.9) * side * side / pass->in.channels;
    case PASS_ROTATE:
        return bytes * (0.8 + 0.7 * side);
    case PASS_MEASURE:
        return pass->measure.kind > MEASURE_RANGE && bytes > 1 ? 5 * bytes : 0.5 * bytes;
    case PASS_TONE:
    case PASS_OVERLAY:
        return 0.7 * bytes;
    default:
        return 0;
    }
}

static double gpu_pass_ms(const Pass *pass)
{
    double samples = (double)(pass->in.width * pass->in.height) * pass->in.channels;
    double ps = gpu_sample_ps(pass);
    return ps > 0 ? samples * ps * 1e-9 : pass_cpu_ms(pass) / GPU_FILTER_SPEED;
}

void cost_add_target(Cost *cost, const Plan *plan, double encode_ms, bool is_coded)
{
    add_codec(cost, &plan->out, encode_ms, is_coded);
    cost->filter += plan_cpu_ms(plan);
    for (size_t i = 0; i < plan->pass_count; i++)
        cost->gpu_filter += gpu_pass_ms(&plan->passes[i]);
    cost->host += FILE_MS;
}

void cost_add(Cost *sum, const Cost *cost)
{
    sum->coded += cost->coded;
    sum->filter += cost->filter;
    sum->gpu_filter += cost->gpu_filter;
    sum->host += cost->host;
    sum->transfer += cost->transfer;
    sum->has_long_launches |= cost->has_long_launches;
}

/* The codecs are partly serial, and gain about a factor of two from any number of threads. */
static double codec_ms(double ms, size_t threads)
{
    return ms / (double)size_min(threads, 2);
}

/* On the CPU the codecs work while the filter does; with a GPU, before and after it. */
double cost_on_cpu(const Cost *cost, size_t threads)
{
    double codecs = cost->coded + cost->host;
    return fmax((codecs + cost->filter) / (double)threads, codec_ms(codecs, threads));
}

double cost_on_gpu(const Cost *cost, size_t threads)
{
    return codec_ms(cost->host, threads) + cost->transfer + cost->gpu_filter +
           cost->coded / GPU_CODEC_SPEED;
}

double cost_of_resident(const Cost *cost)
{
    return SOCKET_TRANSFERS * cost->transfer;
}

double cost_of_gpu_start(GpuQueues queues)
{
    return GPU_START_MS + (queues - 1) * QUEUE_START_MS;
}

GpuQueues cost_queues_for_work(const Cost *sample, double cpu_ms)
{
    if (sample->coded <= sample->host || cpu_ms <= cost_of_gpu_start(QUEUES_MANY))
        return QUEUES_ONE;
    return sample->has_long_launches && cpu_ms > 8 * cost_of_gpu_start(QUEUES_MOST) ? QUEUES_MOST
                                                                                    : QUEUES_MANY;
}

GpuQueues cost_queues_for_files(size_t bytes, size_t threads)
{
    double cpu_ms = (double)bytes * FILE_BYTE_MS / (double)threads;
    return cpu_ms > cost_of_gpu_start(QUEUES_MANY) - GPU_START_MS ? QUEUES_MANY : QUEUES_ONE;
}
