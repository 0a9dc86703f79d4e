/*
 * Writes an animated WebP, each frame as the area in which it differs from the one before.
 * libwebp's own animation encoder would merge frames that are alike, and encode each several times.
 */
#include <webp/mux_types.h>

#include "codec/frames/canvas.h"
#include "codec/webp/write.h"

enum { RIFF_HEAD = 12, WEBP_CHUNK_HEAD = 8, VP8X_SIZE = 10, ANIM_SIZE = 6, ANMF_HEAD = 16 };

typedef struct WebpJoiner {
    Buffer shown; /* the pixels of the last frame */
    Buffer patch, coded;
    Buffer chunks; /* the header states the file's size, so all must be held */
} WebpJoiner;

static void store_le24(uint8_t *bytes, size_t value)
{
    for (size_t i = 0; i < 3; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

static bool add_chunk(Buffer *out, const char *name, ByteRange head, ByteRange body, Error *error)
{
    uint8_t size[4];
    store_le32(size, (uint32_t)(head.size + body.size));
    return head.size + body.size == 0 ||
           (bytes_append(out, name, 4, error) && bytes_append(out, size, sizeof size, error) &&
            range_append(out, head, error) && range_append(out, body, error) &&
            bytes_append(out, "", out->size % 2, error));
}

static bool add_metadata(Buffer *out, const char *name, const Buffer *block, Error *error)
{
    return add_chunk(out, name, (ByteRange){0}, range_of(block), error);
}

static bool start_frames(Writer *writer, Error *error)
{
    Buffer *out = &((WebpJoiner *)writer->state)->chunks;
    const Metadata *metadata = &writer->metadata;
    const Shape *shape = &writer->request.shape;
    uint8_t features[VP8X_SIZE] = {ANIMATION_FLAG | (shape->channels == 4 ? ALPHA_FLAG : 0) |
                                   (metadata->profile.size ? ICCP_FLAG : 0) |
                                   (metadata->exif.size ? EXIF_FLAG : 0) |
                                   (metadata->xmp.size ? XMP_FLAG : 0)};
    store_le24(features + 4, shape->width - 1);
    store_le24(features + 7, shape->height - 1);
    size_t plays = size_min(writer->request.frames->plays, UINT16_MAX);
    uint8_t animation[ANIM_SIZE] = {[4] = (uint8_t)plays, (uint8_t)(plays >> 8)};
    return webp_load_encoder(writer, error) &&
           bytes_append(out, "RIFF\0\0\0\0WEBP", RIFF_HEAD, error) &&
           add_chunk(out, "VP8X", (ByteRange){features, VP8X_SIZE}, (ByteRange){0}, error) &&
           add_metadata(out, "ICCP", &metadata->profile, error) &&
           add_chunk(out, "ANIM", (ByteRange){animation, ANIM_SIZE}, (ByteRange){0}, error);
}

/* Offsets must be even. A frame that changes nothing still has a pixel. */
static Area area_to_write(const Image *before, const Image *after)
{
    Area area = changed_area(before, after);
    return area_union(area, (Area){area.x & ~(size_t)1, area.y & ~(size_t)1, 1, 1});
}

static bool cut_patch(WebpJoiner *self, const Image *frame, Area area, Image *patch, Error *error)
{
    Shape shape = {area.width, area.height, 4, SAMPLE_U8};
    self->patch.size = 0;
    if (!bytes_reserve(&self->patch, shape_bytes(&shape), error))
        return false;
    *patch = (Image){shape, shape_row_bytes(&shape), self->patch.bytes};
    size_t channels = (size_t)frame->shape.channels;
    for (size_t y = 0; y < area.height; y++) {
        const uint8_t *from = image_row(frame, area.y + y) + area.x * channels;
        uint8_t *to = image_row(patch, y);
        for (size_t x = 0; x < area.width; x++, from += channels, to += 4)
            memcpy(to, (uint8_t[]){from[0], from[1], from[2], channels == 4 ? from[3] : 255}, 4);
    }
    return true;
}

/* `block` is a part of the image. */
static bool is_unchanged(const Image *before, const Image *after, Area block)
{
    size_t channels = (size_t)after->shape.channels;
    for (size_t y = block.y; y < block.y + block.height; y++)
        if (memcmp(image_row(before, y) + block.x * channels,
                   image_row(after, y) + block.x * channels, block.width * channels) != 0)
            return false;
    return true;
}

/*
 * Clears the squares of `side` pixels that have not changed, so that lossy coding cannot make them
 * flicker. False if blending would then not give the frame, and the patch is of no more use.
 */
static bool clear_unchanged(const Image *before, const Image *after, Area area, size_t side,
                            const Image *patch)
{
    for (size_t top = 0; top < area.height; top += side) {
        for (size_t left = 0; left < area.width; left += side) {
            Area block = {area.x + left, area.y + top, size_min(side, area.width - left),
                          size_min(side, area.height - top)};
            bool clears = is_unchanged(before, after, block);
            for (size_t y = 0; y < block.height; y++) {
                uint8_t *pixel = image_row(patch, top + y) + 4 * left;
                for (size_t x = 0; x < block.width; x++, pixel += 4) {
                    if (!clears && pixel[3] != UINT8_MAX)
                        return false;
                    pixel[3] = clears ? 0 : UINT8_MAX;
                }
            }
        }
    }
    return true;
}

/* The chunks of a still file that a frame holds. */
static ByteRange image_chunks(const Buffer *file)
{
    ByteRange rest = range_after(range_of(file), RIFF_HEAD);
    bool is_extended = bytes_start_with(rest.bytes, rest.size, "VP8X", 4);
    return range_after(rest, is_extended ? WEBP_CHUNK_HEAD + VP8X_SIZE : 0);
}

static bool add_webp_frame(Writer *writer, FramePart *part, Error *error)
{
    enum { MOST_MS = 0xFFFFFF, DO_NOT_BLEND = 2, LOSSY_BLOCK = 8 };
    WebpJoiner *self = writer->state;
    Image frame = {part->shape, shape_row_bytes(&part->shape), part->bytes.bytes};
    Image shown = {frame.shape, frame.stride, self->shown.bytes};
    bool is_first = writer->frames_added == 0;
    Area area = is_first ? (Area){0, 0, frame.shape.width, frame.shape.height}
                         : area_to_write(&shown, &frame);
    size_t side = writer->settings.lossless ? 1 : LOSSY_BLOCK;
    Image patch;
    if (!cut_patch(self, &frame, area, &patch, error))
        return false;
    bool blends = !is_first && clear_unchanged(&shown, &frame, area, side, &patch);
    self->coded.size = 0;
    if ((!blends && !is_first && !cut_patch(self, &frame, area, &patch, error)) ||
        !webp_encode(&writer->request, &patch, !blends, &self->coded, error))
        return false;
    Buffer spent = self->shown;
    self->shown = part->bytes;
    part->bytes = spent;

    uint8_t head[ANMF_HEAD] = {[15] = blends ? 0 : DO_NOT_BLEND};
    const size_t fields[] = {area.x / 2, area.y / 2, area.width - 1, area.height - 1,
                             delay_in(part->delay, 1000, MOST_MS)};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        store_le24(head + 3 * i, fields[i]);
    return add_chunk(&self->chunks, "ANMF", (ByteRange){head, ANMF_HEAD},
                     image_chunks(&self->coded), error);
}

static bool finish_frames(Writer *writer, Error *error)
{
    Buffer *out = &((WebpJoiner *)writer->state)->chunks;
    if (!add_metadata(out, "EXIF", &writer->metadata.exif, error) ||
        !add_metadata(out, "XMP ", &writer->metadata.xmp, error))
        return false;
    if (out->size > UINT32_MAX)
        return FAIL(error, "the animation is over the limit of 4 GiB for webp");
    store_le32(out->bytes + 4, (uint32_t)(out->size - WEBP_CHUNK_HEAD));
    return writer_put(writer, out->bytes, out->size, error);
}

static void close_frames(Writer *writer)
{
    WebpJoiner *self = writer->state;
    buffer_free(&self->shown);
    buffer_free(&self->patch);
    buffer_free(&self->coded);
    buffer_free(&self->chunks);
}

const Encoder webp_frame_encoder = {
    .state_size = sizeof(WebpJoiner),
    .start = start_frames,
    .add_frame = add_webp_frame,
    .takes_pixels = true,
    .finish = finish_frames,
    .close = close_frames,
};
