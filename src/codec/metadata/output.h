/* Chooses what an output carries of its input's metadata, and makes it true of the new pixels. */
#pragma once

#include "codec/codec.h"

static inline void write_request_lose(const WriteRequest *request, unsigned losses)
{
    if (request->outcome)
        request->outcome->losses |= losses;
}

/* `metadata` must be freed even after a failure. */
bool metadata_for_output(Metadata *metadata, const WriteRequest *request, Error *error);
