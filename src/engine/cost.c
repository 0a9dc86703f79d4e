#include "engine/cost.h"

#include <math.h>

/* What a GPU costs the process. */
#define GPU_START_MS 270.0
#define DECODER_START_MS 110.0
#define GPU_EXIT_MS 200.0    /* with the workspaces */
#define GPU_TASK_MS 0.05     /* launches and waits for one image */
#define TRANSFER_BYTE_NS 0.1 /* through pinned memory, either way */

/* One of the 16 cores of an H200's host, while all are busy. */
#define FIXED_TAP_NS 0.035 /* one weight on one 8-bit sample */
#define FLOAT_TAP_NS 0.08
#define RESAMPLE_TAP_FACTOR 3 /* each output has weights of its own */
#define PASS_SAMPLE_NS 0.15   /* reading and storing, whatever the pass */
#define JPEG_DECODE_SAMPLE_NS 1.5
#define JPEG_DECODE_BYTE_NS 12.0
#define JPEG_FILE_BYTE_NS 35.0 /* both of those, for a photo whose size is not known */
#define JPEG_ENCODE_SAMPLE_NS 1.5
#define PACKED_DECODE_SAMPLE_NS 4.0 /* PNG, WebP and TIFF */
#define PACKED_ENCODE_SAMPLE_NS 7.0
#define PLAIN_SAMPLE_NS 0.3 /* the formats without compression */
#define FILE_MS 0.05        /* opening, naming and closing */

#define MS_PER_NS 1e-6

static double samples(const Shape *shape)
{
    return (double)shape->width * (double)shape->height * shape->channels;
}

static double pass_taps(const Pass *pass)
{
    double out = samples(&pass->out);
    switch (pass->kind) {
    case PASS_RESAMPLE: {
        double rows_in_for_each_out = (double)pass->in.height / (double)pass->out.height;
        return RESAMPLE_TAP_FACTOR * out *
               ((double)pass->resample.x.taps * rows_in_for_each_out +
                (double)pass->resample.y.taps);
    }
    case PASS_LERP:
        return out * 4;
    case PASS_BLUR:
        return out * (pass->blur.x.taps + pass->blur.y.taps);
    case PASS_DENSE:
        return out * pass->dense.width * pass->dense.height * (pass->dense.second ? 2 : 1);
    default:
        return 0;
    }
}

static double filter_ms(const Plan *plan)
{
    double ns = 0;
    for (size_t i = 0; i < plan->pass_count; i++) {
        const Pass *pass = &plan->passes[i];
        ns += pass_taps(pass) * (pass->fixed_point ? FIXED_TAP_NS : FLOAT_TAP_NS) +
              samples(&pass->out) * PASS_SAMPLE_NS;
    }
    return ns * MS_PER_NS;
}

static bool is_packed(Format format)
{
    return format == FORMAT_PNG || format == FORMAT_WEBP || format == FORMAT_TIFF;
}

static double encode_ms(Format format, const Shape *shape)
{
    double ns = is_packed(format) ? PACKED_ENCODE_SAMPLE_NS : PLAIN_SAMPLE_NS;
    return FILE_MS +
           samples(shape) * (format == FORMAT_JPEG ? JPEG_ENCODE_SAMPLE_NS : ns) * MS_PER_NS;
}

static double transfer_ms(const Shape *shape)
{
    return (double)shape_bytes(shape) * TRANSFER_BYTE_NS * MS_PER_NS;
}

Cost cost_of_job(const Job *job)
{
    const Shape *in = &job->task.targets[0].plan->in;
    Format format = reader_header(job->reader)->format;
    Cost cost = {.upload = GPU_TASK_MS + transfer_ms(in)};
    if (format == FORMAT_JPEG)
        cost.jpeg = MS_PER_NS * (samples(in) * JPEG_DECODE_SAMPLE_NS +
                                 (double)job->source.input.size * JPEG_DECODE_BYTE_NS);
    else
        cost.codecs = MS_PER_NS * samples(in) *
                      (is_packed(format) ? PACKED_DECODE_SAMPLE_NS : PLAIN_SAMPLE_NS);
    for (size_t i = 0; i < job->run->output_count; i++) {
        const Product *product = &job->products[i];
        if (!product->output)
            continue;
        cost.filter += filter_ms(product->output->plan);
        bool stays_jpeg = format == FORMAT_JPEG && product->write.format == FORMAT_JPEG;
        *(stays_jpeg ? &cost.jpeg : &cost.codecs) +=
            encode_ms(product->write.format, &product->write.shape);
        cost.download += transfer_ms(&product->write.shape);
    }
    return cost;
}

void cost_add(Cost *sum, const Cost *cost)
{
    sum->jpeg += cost->jpeg;
    sum->filter += cost->filter;
    sum->codecs += cost->codecs;
    sum->upload += cost->upload;
    sum->download += cost->download;
}

double cost_on_cpu(const Cost *cost)
{
    return cost->jpeg + cost->filter + cost->codecs;
}

bool cost_suits_gpu(const Cost *cost)
{
    return cost->filter > cost->upload + cost->download;
}

bool cost_repays_waiting(const Cost *cost, size_t threads)
{
    /* On the CPU the codecs work while the filter does; with a GPU, before and after it. */
    double with_gpu =
        GPU_START_MS + GPU_EXIT_MS + cost->upload + cost->download + cost->jpeg + cost->codecs;
    return cost_on_cpu(cost) / (double)threads > with_gpu;
}

bool cost_repays_decoder(size_t jpeg_bytes, size_t threads)
{
    return (double)jpeg_bytes * JPEG_FILE_BYTE_NS * MS_PER_NS / (double)threads > DECODER_START_MS;
}

/* The time gained by a GPU that, once started, takes `saved` out of the CPU's work. */
static double gain_ms(const Cost *mix, double saved, double left_ms, double start_ms)
{
    return fmax(left_ms - start_ms, 0) * saved / cost_on_cpu(mix) - GPU_EXIT_MS;
}

Advice cost_advise(const Cost *mix, double left_ms)
{
    double saved = mix->filter - mix->download;
    double plain = gain_ms(mix, saved - mix->upload, left_ms, GPU_START_MS);
    double decoder = gain_ms(mix, saved + mix->jpeg, left_ms, GPU_START_MS + DECODER_START_MS);
    if (mix->jpeg > mix->upload && decoder > fmax(plain, 0))
        return ADVICE_GPU_WITH_DECODER;
    return plain > 0 ? ADVICE_GPU : ADVICE_CPU;
}
