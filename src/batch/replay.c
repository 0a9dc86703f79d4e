#include "batch/replay.h"

#include <string.h>

static bool read_rows(RowSource *source, uint8_t *rows, size_t stride, size_t count, Error *error)
{
    Replay *replay = (Replay *)source;
    const Image *image = &replay->image;
    uint8_t *kept = image->data + replay->next_row * image->stride;
    if (replay->decoder &&
        !replay->decoder->read(replay->decoder, kept, image->stride, count, error))
        return false;
    for (size_t y = 0; y < count; y++)
        memcpy(rows + y * stride, kept + y * image->stride, image->stride);
    replay->next_row += count;
    if (replay->next_row == image->shape.height)
        replay->decoder = NULL;
    return true;
}

RowSource *replay_record(Replay *replay, RowSource *decoder, const Shape *shape)
{
    Error unused;
    replay_free(replay);
    *replay = (Replay){.source = {.read = read_rows}, .decoder = decoder};
    return image_allocate(&replay->image, shape, &unused) ? &replay->source : decoder;
}

RowSource *replay_rewind(Replay *replay, const Shape *shape)
{
    replay->next_row = 0;
    return replay_is_whole(replay) && shape_equal(&replay->image.shape, shape) ? &replay->source
                                                                               : NULL;
}

void replay_free(Replay *replay)
{
    image_free(&replay->image);
}
