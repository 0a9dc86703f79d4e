/* The JPEG marker scan and skim: libjpeg-turbo reads what they pass, and bands change no pixel. */
#include "decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Pool *pool;
    if (!pool)
        pool = pool_create(2);
    if (size == 0 || data[0] != 0xff)
        return 0;
    ReadSettings settings = {.max_pixels = 1 << 20, .tolerant = size % 4 == 0};
    Decoded whole = decode(data, size, settings, NULL);
    Decoded in_bands = decode(data, size, settings, pool);
    require(whole.ok == in_bands.ok && (!whole.ok || whole.checksum == in_bands.checksum));
    return 0;
}
