#include "codec/tiff/checksum.h"

#include "codec/deflate/inflate.h"

/* A stream may lack its end, as some writers' do; one that runs far too long is given up. */
static InflateResult inflate_block(Inflater *inflater, Cursor *cursor, size_t size, size_t most)
{
    uint8_t scratch[32 * KIB];
    InflateStep step = {.out_size = 1};
    InflateResult result = INFLATE_MORE;
    for (size_t made = 0; result == INFLATE_MORE && made <= most;
         made += sizeof scratch - step.out_size) {
        if (step.in_size == 0 && step.out_size > 0) {
            if (size == 0 || !(step.in = cursor_take_some(cursor, size, &step.in_size)))
                break;
            size -= step.in_size;
        }
        step.out = scratch;
        step.out_size = sizeof scratch;
        result = inflater_run(inflater, &step);
    }
    return result;
}

bool tiff_check_sums(Reader *reader, const TiffFile *file, size_t block_bytes, Error *error)
{
    const TiffApi *api = file->api;
    uint16_t method = 0;
    uint16_t bit_order = 0;
    api->TIFFGetField(file->handle, TIFFTAG_COMPRESSION, &method);
    api->TIFFGetField(file->handle, TIFFTAG_FILLORDER, &bit_order);
    if ((method != COMPRESSION_ADOBE_DEFLATE && method != COMPRESSION_DEFLATE) ||
        bit_order == FILLORDER_LSB2MSB)
        return true;
    uint32_t count = (api->TIFFIsTiled(file->handle) ? api->TIFFNumberOfTiles
                                                     : api->TIFFNumberOfStrips)(file->handle);
    InflateResult result = INFLATE_END;
    for (uint32_t i = 0; result != INFLATE_DAMAGED && i < count; i++) {
        Inflater *inflater = inflater_create(reader->input.size);
        if (!inflater)
            return FAIL_MEMORY(error);
        reader->cursor.offset = (size_t)api->TIFFGetStrileOffset(file->handle, i);
        result = inflate_block(inflater, &reader->cursor,
                               (size_t)api->TIFFGetStrileByteCount(file->handle, i),
                               2 * block_bytes + MIB);
        inflater_destroy(inflater);
    }
    return result != INFLATE_DAMAGED ||
           FAIL(error, "damaged TIFF: its data does not match its checksum");
}
