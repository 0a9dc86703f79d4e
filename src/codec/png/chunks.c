#include "codec/png/chunks.h"

#include <math.h>
#include <zlib.h>

#include "codec/png/inflate.h"

static const char xmp_keyword[] = "XML:com.adobe.xmp";

bool chunk_next(Cursor *cursor, Chunk *chunk)
{
    const uint8_t *head = cursor_peek(cursor, CHUNK_HEAD);
    if (!head || load_be32(head) > INT32_MAX)
        return false;
    for (size_t i = 0; i < 4; i++) {
        int letter = head[4 + i] | 0x20;
        if (letter < 'a' || letter > 'z')
            return false;
    }
    *chunk = (Chunk){.offset = cursor->offset + CHUNK_HEAD, .size = load_be32(head)};
    memcpy(chunk->type, head + 4, 4);
    return size_add(chunk->offset, chunk->size + CHUNK_TAIL, &cursor->offset);
}

bool chunk_begin(Buffer *out, const char *type, Error *error)
{
    return bytes_append(out, "\0\0\0", 4, error) && bytes_append(out, type, 4, error);
}

bool chunk_end(Buffer *out, size_t start, Error *error)
{
    uint8_t *head = out->bytes + start;
    size_t size = out->size - start - CHUNK_HEAD;
    store_be32(head, (uint32_t)size);
    uint8_t tail[CHUNK_TAIL];
    store_be32(tail, (uint32_t)crc32_z(0, head + 4, size + 4));
    return bytes_append(out, tail, sizeof tail, error);
}

bool chunk_append(Buffer *out, const char *type, const void *data, size_t size, Error *error)
{
    size_t start = out->size;
    return chunk_begin(out, type, error) && bytes_append(out, data, size, error) &&
           chunk_end(out, start, error);
}

/* ---- Reading ---- */

typedef struct Walk {
    Metadata *metadata;
    size_t total;
    bool saw_pixels, saw_profile, saw_xmp, is_animated;
    unsigned colour_chunks_seen;
} Walk;

/* Leaves `out` empty if the data is damaged. */
static bool expand(Walk *walk, const uint8_t *bytes, size_t size, Buffer *out, Error *error)
{
    Inflater *inflater = inflater_create(size, error);
    if (!inflater)
        return false;
    InflateStep step = {.in = bytes, .in_size = size};
    InflateResult result = INFLATE_MORE;
    bool ok = true;
    while (ok && result == INFLATE_MORE && step.out_size == 0) {
        const size_t room = 16 * KIB;
        ok = bytes_reserve(out, room, error);
        if (ok) {
            step.out = out->bytes + out->size;
            step.out_size = room;
            result = inflater_run(inflater, &step);
            out->size += room - step.out_size;
            ok = metadata_count(&walk->total, room - step.out_size, error);
        }
    }
    inflater_destroy(inflater);
    if (result != INFLATE_END)
        buffer_free(out);
    return ok;
}

/* Moves past a string and its NUL, or to the end. */
static size_t after_string(const uint8_t *data, size_t size, size_t at)
{
    const uint8_t *end = at < size ? memchr(data + at, 0, size - at) : NULL;
    return end ? (size_t)(end - data) + 1 : size;
}

static bool take_profile(Walk *walk, const uint8_t *data, size_t size, Error *error)
{
    size_t at = after_string(data, size, 0) + 1;
    if (walk->saw_profile || walk->saw_pixels || at >= size)
        return true;
    walk->saw_profile = true;
    return expand(walk, data + at, size - at, &walk->metadata->profile, error);
}

static bool take_xmp(Walk *walk, const uint8_t *data, size_t size, Error *error)
{
    size_t language = sizeof xmp_keyword + 2;
    size_t at = after_string(data, size, after_string(data, size, language));
    if (walk->saw_xmp || at >= size || memcmp(data, xmp_keyword, sizeof xmp_keyword) != 0)
        return true;
    walk->saw_xmp = true;
    if (data[sizeof xmp_keyword])
        return expand(walk, data + at, size - at, &walk->metadata->xmp, error);
    return bytes_append(&walk->metadata->xmp, data + at, size - at, error);
}

static bool take_chunk(Walk *walk, const Chunk *chunk, const uint8_t *data, Error *error)
{
    static const Chunk colour_chunks[] = {
        {"gAMA", .size = 4}, {"cHRM", .size = 32}, {"sRGB", .size = 1}, {"cICP", .size = 4}};
    Metadata *metadata = walk->metadata;
    if (chunk_is(chunk, "iCCP"))
        return take_profile(walk, data, chunk->size, error);
    if (chunk_is(chunk, "iTXt"))
        return take_xmp(walk, data, chunk->size, error);
    if (chunk_is(chunk, "eXIf"))
        return metadata_set_exif(metadata, data, chunk->size, error);
    if (chunk_is(chunk, "acTL") && chunk->size == 8)
        walk->is_animated = load_be32(data) > 1;
    if (chunk_is(chunk, "pHYs") && chunk->size == 9) {
        double per_unit = data[8] ? 100 : 1;
        metadata->density = (Density){load_be32(data) / per_unit, load_be32(data + 4) / per_unit,
                                      data[8] ? DENSITY_CM : DENSITY_RATIO};
    }
    for (size_t i = 0; i < COUNT_OF(colour_chunks) && !walk->saw_pixels; i++) {
        if (chunk_is(chunk, colour_chunks[i].type) && chunk->size == colour_chunks[i].size &&
            !(walk->colour_chunks_seen >> i & 1)) {
            walk->colour_chunks_seen |= 1U << i;
            return chunk_append(&metadata->png_colour, chunk->type, data, chunk->size, error);
        }
    }
    return true;
}

static bool load_chunk(Walk *walk, Cursor *cursor, const Chunk *chunk, Error *error)
{
    size_t size = 4 + chunk->size + CHUNK_TAIL;
    Buffer copy = {0};
    bool ok = bytes_reserve(&copy, size, error);
    cursor->offset = chunk->offset - 4;
    if (ok && cursor_read(cursor, copy.bytes, size) == size &&
        crc32_z(0, copy.bytes, size - CHUNK_TAIL) == load_be32(copy.bytes + size - CHUNK_TAIL))
        ok = take_chunk(walk, chunk, copy.bytes + 4, error);
    buffer_free(&copy);
    return ok;
}

bool png_read_metadata(Cursor *cursor, Metadata *metadata, bool *is_animated, Error *error)
{
    Walk walk = {.metadata = metadata};
    cursor->offset = PNG_SIGNATURE_SIZE;
    for (Chunk chunk; chunk_next(cursor, &chunk) && !chunk_is(&chunk, "IEND");) {
        if (chunk_is(&chunk, "IDAT") || chunk_is(&chunk, "fdAT"))
            walk.saw_pixels = true;
        else if (!cursor_has_reached(cursor))
            break;
        else if (!metadata_count(&walk.total, CHUNK_HEAD + chunk.size, error) ||
                 !load_chunk(&walk, cursor, &chunk, error))
            return false;
    }
    *is_animated = walk.is_animated;
    return true;
}

/* ---- Writing ---- */

static bool append_profile(Buffer *out, const Buffer *profile, Error *error)
{
    static const char name_and_method[] = "ICC profile\0";
    size_t start = out->size;
    uLongf size = compressBound(profile->size);
    if (!chunk_begin(out, "iCCP", error) ||
        !bytes_append(out, name_and_method, sizeof name_and_method, error) ||
        !bytes_reserve(out, size, error))
        return false;
    if (compress(out->bytes + out->size, &size, profile->bytes, profile->size) != Z_OK)
        return FAIL_MEMORY(error);
    out->size += size;
    return chunk_end(out, start, error);
}

static bool append_xmp(Buffer *out, const Buffer *xmp, Error *error)
{
    static const uint8_t plain_and_in_no_language[4];
    size_t start = out->size;
    return chunk_begin(out, "iTXt", error) &&
           bytes_append(out, xmp_keyword, sizeof xmp_keyword, error) &&
           bytes_append(out, plain_and_in_no_language, 4, error) &&
           bytes_append(out, xmp->bytes, xmp->size, error) && chunk_end(out, start, error);
}

static bool append_density(Buffer *out, Density density, Error *error)
{
    static const double to_metres[] = {
        [DENSITY_RATIO] = 1, [DENSITY_INCH] = 1 / 0.0254, [DENSITY_CM] = 100};
    double x = round(density.x * to_metres[density.unit]);
    double y = round(density.y * to_metres[density.unit]);
    if (!(x >= 1 && y >= 1 && x <= INT32_MAX && y <= INT32_MAX))
        return true;
    uint8_t data[9] = {[8] = density.unit != DENSITY_RATIO};
    store_be32(data, (uint32_t)x);
    store_be32(data + 4, (uint32_t)y);
    return chunk_append(out, "pHYs", data, sizeof data, error);
}

bool png_append_metadata(Buffer *out, const Metadata *metadata, Error *error)
{
    const Buffer *exif = &metadata->exif;
    return bytes_append(out, metadata->png_colour.bytes, metadata->png_colour.size, error) &&
           (!metadata->profile.size || append_profile(out, &metadata->profile, error)) &&
           append_density(out, metadata->density, error) &&
           (!exif->size || chunk_append(out, "eXIf", exif->bytes, exif->size, error)) &&
           (!metadata->xmp.size || append_xmp(out, &metadata->xmp, error));
}
