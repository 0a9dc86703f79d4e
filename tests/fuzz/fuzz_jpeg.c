/* Our JPEG decoder gives libjpeg-turbo's pixels, or gives up. Threads change neither's verdict. */
#include "../unit/jpeg_twins.h"
#include "decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0 || data[0] != 0xff)
        return 0;
    decode_with_and_without_threads(data, size);
    require(compare_twins(data, size, 1 << size % 4, NULL) != TWINS_DIFFER);
    return 0;
}
