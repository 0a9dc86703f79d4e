/* A small JPEG and a task for it, as a caller of the resident makes them. */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "codec/codec.h"
#include "core/backend.h"
#include "core/buffer.h"
#include "plan/plan.h"

enum { RIG_SIDE = 16 };

typedef struct Collector {
    ByteSink sink;
    Buffer bytes;
} Collector;

typedef struct RigTask {
    RowSink sink; /* first, so that it converts back */
    Task task;
    Target target;
    FileBytes file;
    Buffer coded; /* what the target was given */
} RigTask;

static inline bool collect_bytes(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    return buffer_append(&((Collector *)sink)->bytes, bytes, size);
}

static inline WriteRequest rig_jpeg_request(ByteSink *bytes)
{
    static const WriteSettings settings = {.quality = 90};
    return (WriteRequest){.format = format_from_name("jpeg"),
                          .shape = {RIG_SIDE, RIG_SIDE, 3, SAMPLE_U8},
                          .settings = &settings,
                          .bytes = bytes};
}

static inline Buffer rig_jpeg(void)
{
    uint8_t pixels[RIG_SIDE * RIG_SIDE * 3];
    for (size_t i = 0; i < sizeof pixels; i++)
        pixels[i] = (uint8_t)(i * i / 7);
    Collector collector = {.sink = {collect_bytes}};
    WriteRequest request = rig_jpeg_request(&collector.sink);
    Error error;
    Writer *writer = writer_open(&request, &error);
    if (!writer ||
        !writer_rows(writer)->write(writer_rows(writer), pixels, 3 * RIG_SIDE, RIG_SIDE, &error))
        abort();
    writer_close(writer);
    return collector.bytes;
}

static inline Plan *rig_plan(void)
{
    static Size half = {.percent = 50};
    static double weights[] = {1, 2, 1};
    static const Recipe recipe = {
        .steps = {{.kind = STEP_RESIZE, .resize = {&half, 1}},
                  {.kind = STEP_KERNEL, .kernel = {.width = 3, .height = 1, .weights = weights}}},
        .step_count = 2,
        .interp = INTERP_LANCZOS,
        .max_pixels = DEFAULT_MAX_PIXELS,
    };
    PlanRequest request = {.stored = {RIG_SIDE, RIG_SIDE, 3, SAMPLE_U8},
                           .orientation = TURN_NONE,
                           .decode_shrink = 1,
                           .out_channels = 3,
                           .omits_weights = true};
    Error error;
    Plan *plan = plan_create(&recipe, &request, &error);
    if (!plan)
        abort();
    return plan;
}

static inline bool collect_piece(Target *target, const CodedPiece *piece, Error *error)
{
    return buffer_append(&((RigTask *)target->sink)->coded, piece->bytes, piece->size);
}

static inline void rig_task(RigTask *self, const Plan *plan, FileBytes file)
{
    *self = (RigTask){
        .task = {.file = &self->file, .targets = &self->target, .target_count = 1},
        .target = {.plan = plan, .sink = &self->sink, .write_coded = collect_piece},
        .file = file,
    };
    WriteRequest request = rig_jpeg_request(NULL);
    if (!writer_coding(&request, CODED_JPEG, &self->target.coding))
        abort();
}
