/* ICC profiles: a name is printable and fits. */
#include "codec/metadata/icc.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Buffer profile = {.bytes = (uint8_t *)data, .size = size, .capacity = size};
    char name[24];
    icc_name(&profile, name, sizeof name);
    for (const char *letter = name; *letter; letter++)
        require((uint8_t)*letter >= ' ');
    IccSpace space = icc_space(&profile);
    require(!icc_is_srgb(&profile) || space == ICC_RGB || space == ICC_GREY);
    return 0;
}
