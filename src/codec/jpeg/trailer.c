#include "codec/jpeg/trailer.h"

#include "codec/loss.h"

/* The last is that of ISO 21496-1. */
static bool names_gain_map(ByteRange bytes)
{
    return range_contains(bytes, "ns.adobe.com/hdr-gain-map") ||
           range_contains(bytes, "HDRGainMap") || range_contains(bytes, "hdrgainmap") ||
           range_contains(bytes, "iso:ts:21496");
}

/* The box that starts an MP4 file is under 256 bytes. */
static bool has_video(ByteRange bytes)
{
    const uint8_t *end = bytes.bytes + bytes.size;
    for (const uint8_t *at = bytes.bytes; (at = memmem(at, (size_t)(end - at), "ftyp", 4)); at++)
        if (at - bytes.bytes >= 4 && load_be32(at - 4) < 256)
            return true;
    return false;
}

unsigned jpeg_trailer_losses(Cursor *cursor, size_t file_size, const JpegHeader *header,
                             const Metadata *metadata)
{
    enum { OVERLAP = 32 };
    ByteRange xmp = range_of(&metadata->xmp);
    bool expects_gain_map = names_gain_map(xmp) || range_contains(xmp, "\"GainMap\"");
    bool expects_picture =
        header->lists_attachments || range_contains(xmp, "ns.google.com/photos/");
    cursor->offset = file_size - 2;
    if (!expects_gain_map && !expects_picture && CURSOR_HAS(cursor, 0, "\xff\xd9"))
        return 0;
    cursor->offset = header->scan_offset;
    for (Segment segment; jpeg_next_segment(cursor, &segment) && segment.marker != MARKER_EOI;)
        continue;
    unsigned losses = 0;
    /* A video comes last, and its bytes could look like anything. */
    for (size_t at = cursor->offset; at < file_size && !(losses & LOSS_VIDEO);
         at += CURSOR_WINDOW - OVERLAP) {
        cursor->offset = at;
        size_t size = size_min(file_size - at, CURSOR_WINDOW);
        ByteRange window = {cursor_peek(cursor, size), size};
        if (!window.bytes)
            break;
        bool has_picture = range_contains(window, "\xff\xd8\xff");
        losses |= has_video(window) ? LOSS_VIDEO : 0;
        if (names_gain_map(window) || (has_picture && expects_gain_map))
            losses |= LOSS_GAIN_MAP;
        else if (has_picture && expects_picture && !losses)
            losses |= LOSS_PICTURES;
    }
    return losses;
}
