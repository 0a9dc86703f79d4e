/* EXIF blocks: read, and edited within their bounds. */
#include "codec/metadata/exif.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int orientation = exif_orientation(data, size);
    require(orientation >= 1 && orientation <= 8);
    require(!exif_lists_more_pictures(data, size) || exif_is_valid(data, size));
    Buffer exif = {0};
    require(buffer_append(&exif, data, size));
    exif_update(&exif, &(Shape){.width = 70000, .height = 5}, true);
    require(exif.size <= size);
    buffer_free(&exif);
    return 0;
}
