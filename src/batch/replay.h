/* Keeps the rows that a decoder gives, so that a later round need not decode them again. */
#pragma once

#include "core/rows.h"

typedef struct Replay {
    RowSource source;
    RowSource *decoder; /* NULL once all its rows are kept */
    Image image;
    size_t next_row;
} Replay;

static inline bool replay_is_whole(const Replay *replay)
{
    return replay->image.data && !replay->decoder;
}

/* Gives the source to read in place of `decoder`. Where memory is short, nothing is kept. */
RowSource *replay_record(Replay *replay, RowSource *decoder, const Shape *shape);
/* Gives the same rows again, or NULL if they are not all there or not of that shape. */
RowSource *replay_rewind(Replay *replay, const Shape *shape);
void replay_free(Replay *replay);
