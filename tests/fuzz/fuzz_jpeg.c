/* The JPEG marker scan and skim: libjpeg-turbo reads what they pass, and bands change no pixel. */
#include "decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && data[0] == 0xff)
        decode_with_and_without_threads(data, size);
    return 0;
}
