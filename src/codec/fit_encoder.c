/* Encodes an image again and again, as the search of fit.h asks. */
#include "codec/encoder.h"
#include "codec/fit.h"

/* An animation's frames are held, up to this many bytes. */
#define MOST_FRAME_BYTES (1024 * MIB)

typedef struct MemorySink {
    ByteSink sink;
    Buffer bytes;
} MemorySink;

typedef struct FittingWriter {
    Buffer frames; /* of FramePart */
    MemorySink latest;
    Buffer best;
} FittingWriter;

static bool take_bytes(ByteSink *sink, const void *bytes, size_t size, Error *error)
{
    return bytes_append(&((MemorySink *)sink)->bytes, bytes, size, error);
}

static size_t fitting_memory(const WriteRequest *request)
{
    WriteSettings settings = *request->settings;
    WriteRequest plain = *request;
    settings.max_bytes = 0;
    plain.settings = &settings;
    return writer_bytes(&plain) + 2 * shape_bytes(&request->shape);
}

static bool hold_frame(Writer *writer, FramePart *part, Error *error)
{
    FittingWriter *self = writer->state;
    if (part->bytes.size > MOST_FRAME_BYTES / writer->request.frames->count)
        return FAIL(error, "--max-bytes holds all frames, and these are over its limit of %zu MiB",
                    MOST_FRAME_BYTES / MIB);
    if (!bytes_append(&self->frames, part, sizeof *part, error))
        return false;
    part->bytes = (Buffer){0};
    return true;
}

static bool give_frames(const FittingWriter *self, Writer *inner, Error *error)
{
    const FramePart *parts = (const FramePart *)self->frames.bytes;
    bool ok = true;
    for (size_t i = 0; ok && i < self->frames.size / sizeof *parts; i++) {
        FramePart copy = {.shape = parts[i].shape, .delay = parts[i].delay};
        ok = bytes_append(&copy.bytes, parts[i].bytes.bytes, parts[i].bytes.size, error) &&
             writer_add_frame(inner, &copy, error);
        buffer_free(&copy.bytes);
    }
    return ok;
}

static bool encode(Writer *writer, FitTrial trial, Error *error)
{
    FittingWriter *self = writer->state;
    WriteSettings settings = writer->settings;
    settings.max_bytes = 0;
    settings.quality = trial.quality;
    WriteRequest request = writer->request;
    request.settings = &settings;
    request.bytes = &self->latest.sink;
    request.outcome = NULL;
    if (trial.is_sample) {
        request.metadata = NULL;
        request.shape.height = sample_height(request.shape.height);
    }
    self->latest.sink.write = take_bytes;
    self->latest.bytes.size = 0;
    Writer *inner = writer_open(&request, error);
    bool ok = inner && (!request.frames || give_frames(self, inner, error));
    for (size_t y = 0; ok && !request.frames && y < request.shape.height; y++)
        ok = inner->sink.write(&inner->sink,
                               image_row(&writer->image, trial.is_sample ? sample_row(y) : y),
                               writer->image.stride, 1, error);
    writer_close(inner);
    return ok;
}

static bool search_and_write(Writer *writer, Error *error)
{
    FittingWriter *self = writer->state;
    FitSearch search;
    fit_begin(&search, &writer->request, &writer->metadata);
    FitOutcome outcome = FIT_GOES_ON;
    while (outcome == FIT_GOES_ON) {
        if (!encode(writer, search.trial, error))
            return false;
        size_t size = self->latest.bytes.size;
        fit_keep_best(&search, &self->latest.bytes, 0, &self->best);
        outcome = fit_note(&search, size);
    }
    if (outcome == FIT_IMPOSSIBLE)
        return fit_fail(&search, error);
    if (writer->request.outcome)
        writer->request.outcome->quality = search.trial.quality;
    return writer_put(writer, self->best.bytes, self->best.size, error);
}

static void close_fitting(Writer *writer)
{
    FittingWriter *self = writer->state;
    FramePart *parts = (FramePart *)self->frames.bytes;
    for (size_t i = 0; i < self->frames.size / sizeof *parts; i++)
        buffer_free(&parts[i].bytes);
    buffer_free(&self->frames);
    buffer_free(&self->latest.bytes);
    buffer_free(&self->best);
}

const Encoder fitting_encoder = {
    .state_size = sizeof(FittingWriter),
    .memory = fitting_memory,
    .finish = search_and_write,
    .close = close_fitting,
};

const Encoder fitting_frame_encoder = {
    .state_size = sizeof(FittingWriter),
    .add_frame = hold_frame,
    .finish = search_and_write,
    .close = close_fitting,
};
