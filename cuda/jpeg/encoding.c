#include "cuda/jpeg/encoding.h"

#include <string.h>

#include "core/jpeg_codes.h"

Mcus target_mcus(const Target *target)
{
    return mcus_of(&target->plan->out, target->coding.jpeg.subsampling);
}

static Shape padded_plane(const Shape *shape, Subsampling subsampling, int component)
{
    Mcus mcus = mcus_of(shape, subsampling);
    Subsampling factor = component ? (Subsampling){1, 1} : subsampling;
    return (Shape){8 * mcus.columns * (size_t)factor.x, 8 * mcus.rows * (size_t)factor.y, 1,
                   SAMPLE_U8};
}

size_t scan_room(const Target *target)
{
    return coded_result_bytes(64 * target_mcus(target).all_blocks + 256);
}

size_t encode_job_bytes(const Target *target)
{
    size_t bytes = 0;
    for (int c = 0; c < target->plan->out.channels; c++) {
        Shape plane = padded_plane(&target->plan->out, target->coding.jpeg.subsampling, c);
        bytes += device_image_bytes(&plane);
    }
    return bytes;
}

size_t encode_job_table_bytes(size_t count)
{
    return table_bytes(count * sizeof(EncodeJob)) + count * table_bytes(sizeof(EncoderTables));
}

/* Both chroma components have the same tables in all that a target asks for. */
static const EncoderTables *stage_tables(GpuWorkspace *workspace, const Target *target)
{
    EncoderTables *tables = take_table(workspace, sizeof *tables);
    memset(tables, 0, sizeof *tables);
    for (int c = 0; c < 2 && c < target->plan->out.channels; c++) {
        const ComponentTables *component = &target->coding.jpeg.components[c];
        jpeg_list_codes(&component->dc, tables->dc[c]);
        jpeg_list_codes(&component->ac, tables->ac[c]);
        memcpy(tables->quantisers[c], component->quantiser, sizeof *tables->quantisers);
    }
    return table_on_device(workspace, tables);
}

EncodeJob *stage_encode_jobs(GpuWorkspace *workspace, Chain *const *chains, size_t count)
{
    EncodeJob *jobs = take_table(workspace, count * sizeof *jobs);
    for (size_t i = 0; i < count; i++) {
        const Target *target = chains[i]->target;
        const JpegCoding *coding = &target->coding.jpeg;
        Image in = chains[i]->result;
        in.shape.height = coding->is_sample ? sample_height(in.shape.height) : in.shape.height;
        Mcus mcus = mcus_of(&in.shape, coding->subsampling);
        bool shares_tables =
            i > 0 && memcmp(coding->components, chains[i - 1]->target->coding.jpeg.components,
                            sizeof coding->components) == 0;
        jobs[i] = (EncodeJob){
            .in = in,
            .is_sample = coding->is_sample,
            .subsampling = coding->subsampling,
            .blocks = (int)mcus.all_blocks,
            .mcu_blocks = (int)mcus.blocks,
            .mcu_columns = (int)mcus.columns,
            .tables = shares_tables ? jobs[i - 1].tables : stage_tables(workspace, target),
        };
        for (int c = 0; c < in.shape.channels; c++) {
            Shape plane = padded_plane(&in.shape, coding->subsampling, c);
            jobs[i].planes[c] = take_device_image(workspace, &plane);
        }
    }
    return jobs;
}
