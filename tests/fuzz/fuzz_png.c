/* PNG. Checksums are mended first, or few mutations would get past them. */
#include "codec/png/chunks.h"
#include "decode.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!bytes_start_with(data, size, PNG_SIGNATURE, PNG_SIGNATURE_SIZE))
        return 0;
    uint8_t *file = malloc(size);
    require(file != NULL);
    memcpy(file, data, size);
    Cursor cursor = cursor_over(file, size);
    cursor.offset = PNG_SIGNATURE_SIZE;
    for (Chunk chunk; chunk_next(&cursor, &chunk) && cursor.offset <= size;) {
        uint8_t *tail = file + chunk.offset + chunk.size;
        if (*tail != 0)
            store_be32(tail, (uint32_t)crc32_z(0, file + chunk.offset - 4, chunk.size + 4));
    }
    decode_both_ways(file, size);
    decode_with_and_without_threads(file, size);
    free(file);
    return 0;
}
