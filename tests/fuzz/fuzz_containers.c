/* What we make of the layouts and sizes that libtiff and libwebp report. */
#include "decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && (data[0] == 'I' || data[0] == 'M' || data[0] == 'R'))
        decode_both_ways(data, size);
    return 0;
}
