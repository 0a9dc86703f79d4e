/* EXIF blocks: what is read can be written, and reads back with the same values. */
#include "codec/metadata/exif.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Exif exif = {0};
    Exif again = {0};
    Buffer block = {0};
    require(exif_read_block(&exif, (ByteRange){data, size}, &error) &&
            exif_write(&block, &exif, &error) && exif_read_block(&again, range_of(&block), &error));
    for (size_t i = 0; i < exif_count(&again); i++) {
        const ExifEntry *entry = exif_entry(&again, i);
        require(range_equal(exif_value(&again, entry),
                            exif_value(&exif, exif_find(&exif, entry->tag))));
    }
    exif_free(&exif);
    exif_free(&again);
    buffer_free(&block);
    return 0;
}
