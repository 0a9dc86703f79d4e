/* Within these limits all builds of libjpeg-turbo decode alike, and so do our own decoders. */
#pragma once

#include <stdint.h>

#include "core/shared_code.h"

/* From here on its vector code overflows 16 bits where its C code does not. */
#define VALUE_LIMIT (1U << 14)
/* From here on its C code wraps a sample where its vector code clamps it. */
#define SAMPLE_LIMIT (1U << 9)

/* Not 0 if `value` is outside plus or minus `limit`, a power of two. Results can be ORed. */
SHARED_CODE uint32_t beyond(int value, uint32_t limit)
{
    return ((uint32_t)value + limit) & ~(2 * limit - 1);
}
