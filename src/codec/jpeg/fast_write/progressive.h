/*
 * Progressive scans, in two steps. Stripes become tokens for all scans at once, in any order. Then
 * each scan's tokens are linked, counted and written.
 */
#pragma once

#include "codec/jpeg/fast_write/stripes.h"

/* Appends to the tokens of each scan. False if memory is short. */
bool stripe_tokenise(const StripeLayout *layout, size_t stripe, const BlockLanes *blocks,
                     const BlockCode codes[3], const JpegScript *script, Buffer *tokens);

/* Spends all the tokens of a scan: appends its tables and header to `head`, and fills `bits`. */
bool tokens_write(ScanPart part, Buffer *tokens, Buffer *head, ScanBits *bits);
