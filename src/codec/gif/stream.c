#include "codec/gif/stream.h"

#include <stdlib.h>

#include "codec/library.h"

#define GIF_FUNCTIONS(X, api)                                                                      \
    X(api, GifErrorString)                                                                         \
    X(api, DGifOpen)                                                                               \
    X(api, DGifCloseFile)                                                                          \
    X(api, DGifGetRecordType)                                                                      \
    X(api, DGifGetExtension)                                                                       \
    X(api, DGifGetExtensionNext)                                                                   \
    X(api, DGifExtensionToGCB)                                                                     \
    X(api, DGifGetImageHeader)                                                                     \
    X(api, DGifGetCodeNext)                                                                        \
    X(api, DGifGetLine)
DEFINE_LIBRARY(gif, GIF_LIBRARY_FILE, GIF_FUNCTIONS);

bool gif_load(Error *error)
{
    return library_load(&gif_library, error);
}

static int read_bytes(GifFileType *file, GifByteType *bytes, int count)
{
    GifStream *stream = file->UserData;
    stream->cursor->offset = stream->offset;
    size_t got = cursor_read(stream->cursor, bytes, (size_t)count);
    stream->offset += got;
    stream->is_cut_short |= got < (size_t)count;
    return (int)got;
}

static bool fail(const GifStream *stream, int code, Error *error)
{
    const char *cause = gif.GifErrorString(code);
    return stream->is_cut_short ? cursor_fail(stream->cursor, error)
                                : FAIL(error, "damaged GIF: %s", cause ? cause : "bad data");
}

static bool succeeded(const GifStream *stream, int outcome, Error *error)
{
    return outcome == GIF_OK || fail(stream, stream->file->Error, error);
}

bool gif_stream_open(GifStream *stream, Cursor *cursor, Error *error)
{
    *stream = (GifStream){.cursor = cursor, .plays = 1};
    int code = 0;
    stream->file = gif.DGifOpen(stream, read_bytes, &code);
    return stream->file || fail(stream, code, error);
}

void gif_stream_close(GifStream *stream)
{
    int code = 0;
    if (stream->file)
        gif.DGifCloseFile(stream->file, &code);
    stream->file = NULL;
}

/* A block starts with its size. */
#define BLOCK_IS(block, text)                                                                      \
    ((block)[0] == sizeof(text) - 1 && !memcmp((block) + 1, text, (block)[0]))

static bool read_extension(GifStream *stream, Error *error)
{
    enum { XMP_TRAILER = 257 };
    int code = 0;
    GifByteType *block = NULL;
    if (!succeeded(stream, gif.DGifGetExtension(stream->file, &code, &block), error))
        return false;
    if (block && code == GRAPHICS_EXT_FUNC_CODE)
        gif.DGifExtensionToGCB(block[0], block + 1, &stream->control);
    bool is_named = block && code == APPLICATION_EXT_FUNC_CODE;
    bool has_loops = is_named && (BLOCK_IS(block, "NETSCAPE2.0") || BLOCK_IS(block, "ANIMEXTS1.0"));
    /* XMP is stored as it is, so the sizes of its blocks are part of it. */
    bool is_xmp = is_named && BLOCK_IS(block, "XMP DataXMP");
    Buffer *kept = NULL;
    if (stream->metadata && (is_xmp || (is_named && BLOCK_IS(block, "ICCRGBG1012"))))
        kept = is_xmp ? &stream->metadata->xmp : &stream->metadata->profile;
    kept = kept && kept->size == 0 ? kept : NULL;
    while (block) {
        if (!succeeded(stream, gif.DGifGetExtensionNext(stream->file, &block), error))
            return false;
        if (block && has_loops && block[0] >= 3 && block[1] == 1)
            stream->plays = load_le16(block + 2) ? load_le16(block + 2) + 1 : 0;
        if (block && kept &&
            !(metadata_count(&stream->metadata_bytes, block[0], error) &&
              bytes_append(kept, block + !is_xmp, block[0] + (size_t)is_xmp, error)))
            return false;
    }
    if (kept && is_xmp)
        kept->size -= size_min(kept->size, XMP_TRAILER);
    return true;
}

/* Reads up to the next frame's pixels. It forgives stray bytes, and a missing end marker. */
static bool find_frame(GifStream *stream, bool *is_found, Error *error)
{
    stream->control = (GraphicsControlBlock){.TransparentColor = NO_TRANSPARENT_COLOR};
    *is_found = false;
    for (bool has_started = false;; has_started = true) {
        GifRecordType type = UNDEFINED_RECORD_TYPE;
        gif.DGifGetRecordType(stream->file, &type);
        if (stream->is_cut_short)
            return (!has_started && !stream->cursor->failure) || cursor_fail(stream->cursor, error);
        if (type == TERMINATE_RECORD_TYPE)
            return true;
        if (type == EXTENSION_RECORD_TYPE && !read_extension(stream, error))
            return false;
        if (type == IMAGE_DESC_RECORD_TYPE) {
            *is_found = succeeded(stream, gif.DGifGetImageHeader(stream->file), error);
            return *is_found;
        }
    }
}

static bool skip_pixels(GifStream *stream, Error *error)
{
    GifByteType *block = NULL;
    do {
        if (!succeeded(stream, gif.DGifGetCodeNext(stream->file, &block), error))
            return false;
    } while (block);
    return true;
}

static Area area_of(const GifStream *stream)
{
    const GifImageDesc *frame = &stream->file->Image;
    return (Area){(size_t)frame->Left, (size_t)frame->Top, (size_t)frame->Width,
                  (size_t)frame->Height};
}

/* Some programs wrote 4 for 3. */
static Disposal disposal_of(const GifStream *stream)
{
    int mode = stream->control.DisposalMode;
    if (mode == DISPOSE_PREVIOUS || mode == DISPOSE_PREVIOUS + 1)
        return DISPOSAL_RESTORE;
    return mode == DISPOSE_BACKGROUND ? DISPOSAL_CLEAR : DISPOSAL_KEEP;
}

/* Entries past the table's end are black. */
static Palette palette_of(const GifStream *stream)
{
    const GifFileType *file = stream->file;
    const ColorMapObject *map = file->Image.ColorMap ? file->Image.ColorMap : file->SColorMap;
    Palette palette = {.count = map ? map->ColorCount : 0};
    for (int i = 0; i < (int)COUNT_OF(palette.colours); i++) {
        GifColorType colour = map && i < map->ColorCount ? map->Colors[i] : (GifColorType){0};
        uint8_t alpha = i == stream->control.TransparentColor ? 0 : UINT8_MAX;
        memcpy(palette.colours[i], (uint8_t[]){colour.Red, colour.Green, colour.Blue, alpha}, 4);
    }
    if (stream->control.TransparentColor >= palette.count)
        palette.count = stream->control.TransparentColor + 1;
    return palette;
}

/* The image grows to hold its first frame; later frames are cut to it. */
static void summarise_first_frame(const GifStream *stream, GifSummary *summary)
{
    Area area = area_of(stream);
    Shape *shape = &summary->shape;
    shape->width = size_max((size_t)stream->file->SWidth, area.x + area.width);
    shape->height = size_max((size_t)stream->file->SHeight, area.y + area.height);
    bool fills = area.width == shape->width && area.height == shape->height;
    shape->channels = fills && stream->control.TransparentColor < 0 ? 3 : 4;
    if (fills)
        summary->palette = palette_of(stream);
}

static bool summarise_frames(GifStream *stream, GifSummary *summary, Error *error)
{
    for (bool is_found, last_clears = false; summary->count <= MAX_FRAMES;) {
        if (!find_frame(stream, &is_found, error))
            return false;
        if (!is_found)
            break;
        if (summary->count++ == 0)
            summarise_first_frame(stream, summary);
        Area area = area_of(stream);
        if (last_clears &&
            (stream->control.TransparentColor >= 0 || area.x > 0 || area.y > 0 ||
             area.width < summary->shape.width || area.height < summary->shape.height))
            summary->shape.channels = 4;
        /* What is restored may be what an earlier frame cleared, or the empty start. */
        Disposal disposal = disposal_of(stream);
        last_clears = disposal == DISPOSAL_CLEAR ||
                      (disposal == DISPOSAL_RESTORE && (last_clears || summary->count == 1));
        if (!skip_pixels(stream, error))
            return false;
    }
    return summary->count > 0 ||
           (stream->is_cut_short ? cursor_fail(stream->cursor, error)
                                 : FAIL(error, "damaged GIF: it has no image"));
}

bool gif_summarise(Cursor *cursor, GifSummary *summary, Metadata *metadata, Error *error)
{
    GifStream stream;
    *summary = (GifSummary){0};
    if (!gif_stream_open(&stream, cursor, error))
        return false;
    stream.metadata = metadata;
    if (!summarise_frames(&stream, summary, error))
        summary->damage = *error;
    summary->plays = stream.plays;
    gif_stream_close(&stream);
    return summary->count > 0 && stream.metadata_bytes <= MAX_METADATA;
}

static void draw_row(const Canvas *canvas, size_t y, const uint8_t *indices, const Palette *palette)
{
    uint8_t *pixel = canvas_row(canvas, y);
    size_t width = canvas->area.width;
    int channels = canvas->image.shape.channels;
    if (channels == 1) {
        memcpy(pixel, indices, width);
        return;
    }
    for (size_t x = 0; x < width; x++, pixel += channels) {
        const uint8_t *colour = palette->colours[indices[x]];
        if (colour[3] != 0 && channels == 4)
            memcpy(pixel, colour, 4);
        else if (colour[3] != 0)
            memcpy(pixel, colour, 3);
    }
}

static bool draw_rows(GifStream *stream, const Canvas *canvas, uint8_t *indices, Error *error)
{
    static const size_t passes[][2] = {{0, 1}, {0, 8}, {4, 8}, {2, 4}, {1, 2}}; /* first, step */
    Area area = area_of(stream);
    Palette palette = palette_of(stream);
    bool is_interlaced = stream->file->Image.Interlace;
    for (size_t pass = is_interlaced; pass < (is_interlaced ? COUNT_OF(passes) : 1); pass++) {
        for (size_t y = passes[pass][0]; y < area.height; y += passes[pass][1]) {
            if (!succeeded(stream, gif.DGifGetLine(stream->file, indices, (int)area.width), error))
                return false;
            if (y < canvas->area.height)
                draw_row(canvas, y, indices, &palette);
        }
    }
    return true;
}

bool gif_stream_draw(GifStream *stream, Canvas *canvas, Error *error)
{
    bool is_found = false;
    if (!find_frame(stream, &is_found, error))
        return false;
    if (!is_found)
        return FAIL(error, "damaged GIF: a frame is missing");
    Area area = area_of(stream);
    if (!canvas_begin_frame(canvas, area, disposal_of(stream), error))
        return false;
    if (area.width == 0 || area.height == 0)
        return skip_pixels(stream, error);
    size_t start = stream->offset;
    uint8_t *indices = malloc(area.width);
    bool ok = indices ? draw_rows(stream, canvas, indices, error) : FAIL_MEMORY(error);
    free(indices);
    if (!ok) {
        /* For --tolerant, which goes on with the next frame. */
        stream->offset = start;
        skip_pixels(stream, &(Error){.text = ""});
    }
    return ok;
}
