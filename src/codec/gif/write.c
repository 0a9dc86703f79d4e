/*
 * Writes GIF with giflib. Of an animation only the pixels that change are written, and those
 * without dithering, so that nothing flickers.
 */
#include <stdlib.h>

#include "codec/encoder.h"
#include "codec/gif/stream.h"
#include "codec/library.h"
#include "codec/palette/quantise.h"

#define GIF_FUNCTIONS(X, api)                                                                      \
    X(api, GifFreeMapObject)                                                                       \
    X(api, EGifOpen)                                                                               \
    X(api, EGifCloseFile)                                                                          \
    X(api, EGifSetGifVersion)                                                                      \
    X(api, EGifPutScreenDesc)                                                                      \
    X(api, EGifGCBToExtension)                                                                     \
    X(api, EGifPutExtension)                                                                       \
    X(api, EGifPutExtensionLeader)                                                                 \
    X(api, EGifPutExtensionBlock)                                                                  \
    X(api, EGifPutExtensionTrailer)                                                                \
    X(api, EGifPutImageDesc)                                                                       \
    X(api, EGifPutLine)
DEFINE_LIBRARY(gif, GIF_LIBRARY_FILE, GIF_FUNCTIONS);

enum { MOST_COLOURS = 256 };

/* The images are RGBA, and their pixels opaque or all zeros. */
typedef struct GifWriter {
    GifFileType *file;
    Error failure; /* of a write */
    bool is_closing;
    Palette global;
    Image shown; /* what the frames so far leave on the screen, before their colours were chosen */
    Image waiting; /* the frame whose disposal depends on the next */
    Delay delay;   /* its delay */
    Image next;
    Image patch;
    uint8_t *indices;
} GifWriter;

static size_t gif_memory(const WriteRequest *request)
{
    enum { BYTES_PER_PIXEL = 21 };
    return request->shape.width * request->shape.height * BYTES_PER_PIXEL;
}

static int write_bytes(GifFileType *file, const GifByteType *bytes, int count)
{
    Writer *writer = file->UserData;
    GifWriter *self = writer->state;
    bool is_dropped = self->is_closing || self->failure.text[0];
    return is_dropped || !writer_put(writer, bytes, (size_t)count, &self->failure) ? 0 : count;
}

static bool check(const GifWriter *self, bool ok, Error *error)
{
    if (self->failure.text[0])
        return FAIL(error, "%s", self->failure.text);
    return ok || FAIL_MEMORY(error);
}

static bool start_gif(Writer *writer, Error *error)
{
    GifWriter *self = writer->state;
    int code = 0;
    if (!library_load(&gif_library, error))
        return false;
    self->file = gif.EGifOpen(writer, write_bytes, &code);
    if (!self->file)
        return FAIL_MEMORY(error);
    gif.EGifSetGifVersion(self->file, true);
    return true;
}

static ColorMapObject map_of(const Palette *palette, GifColorType colours[MOST_COLOURS])
{
    int bits = 1;
    while (1 << bits < palette->count)
        bits++;
    memset(colours, 0, MOST_COLOURS * sizeof *colours);
    for (int i = 0; i < palette->count; i++)
        colours[i] =
            (GifColorType){palette->colours[i][0], palette->colours[i][1], palette->colours[i][2]};
    return (ColorMapObject){.ColorCount = 1 << bits, .BitsPerPixel = bits, .Colors = colours};
}

static int transparent_index(const Palette *palette)
{
    for (int i = 0; i < palette->count; i++)
        if (palette->colours[i][3] <= UINT8_MAX / 2)
            return i;
    return NO_TRANSPARENT_COLOR;
}

/* GIF counts the repeats, and says nothing if there are none. */
static bool put_head(Writer *writer, const Palette *palette)
{
    GifWriter *self = writer->state;
    const Shape *shape = &writer->request.shape;
    GifColorType colours[MOST_COLOURS];
    ColorMapObject map = map_of(palette, colours);
    self->global = *palette;
    int background = transparent_index(palette);
    if (!gif.EGifPutScreenDesc(self->file, (int)shape->width, (int)shape->height, 8,
                               background < 0 ? 0 : background, &map))
        return false;
    uint32_t plays = writer->request.frames ? writer->request.frames->plays : 1;
    size_t repeats = plays == 0 ? 0 : size_min(plays - 1, UINT16_MAX);
    uint8_t loops[] = {1, (uint8_t)repeats, (uint8_t)(repeats >> 8)};
    return plays == 1 || (gif.EGifPutExtensionLeader(self->file, APPLICATION_EXT_FUNC_CODE) &&
                          gif.EGifPutExtensionBlock(self->file, 11, "NETSCAPE2.0") &&
                          gif.EGifPutExtensionBlock(self->file, sizeof loops, loops) &&
                          gif.EGifPutExtensionTrailer(self->file));
}

static bool put_frame(Writer *writer, Area area, const Palette *palette, uint8_t *indices,
                      GraphicsControlBlock control, Error *error)
{
    GifWriter *self = writer->state;
    GifFileType *file = self->file;
    GifColorType colours[MOST_COLOURS];
    ColorMapObject map = map_of(palette, colours);
    uint8_t extension[4];
    control.TransparentColor = transparent_index(palette);
    gif.EGifGCBToExtension(&control, extension);
    /* giflib would forget the last frame's table without freeing it. */
    gif.GifFreeMapObject(file->Image.ColorMap);
    file->Image.ColorMap = NULL;
    bool ok = (self->global.count > 0 || put_head(writer, palette)) &&
              gif.EGifPutExtension(file, GRAPHICS_EXT_FUNC_CODE, sizeof extension, extension);
    bool is_global =
        palette->count == self->global.count &&
        memcmp(palette->colours, self->global.colours, 4 * (size_t)palette->count) == 0;
    ok = ok && gif.EGifPutImageDesc(file, (int)area.x, (int)area.y, (int)area.width,
                                    (int)area.height, false, is_global ? NULL : &map);
    for (size_t y = 0; ok && y < area.height; y++)
        ok = gif.EGifPutLine(file, indices + y * area.width, (int)area.width);
    return check(self, ok, error);
}

static uint32_t pixel_at(const Image *image, size_t x, size_t y)
{
    uint32_t pixel = 0;
    memcpy(&pixel, image_row(image, y) + 4 * x, sizeof pixel);
    return pixel;
}

/* A pixel of a GIF can become transparent only by the disposal of a frame that covers it. */
static Area vanishing_area(const Image *now, const Image *next)
{
    Area area = {0};
    for (size_t y = 0; y < now->shape.height; y++)
        for (size_t x = 0; x < now->shape.width; x++)
            if (pixel_at(next, x, y) == 0 && pixel_at(now, x, y) != 0)
                area = area_union(area, (Area){x, y, 1, 1});
    return area;
}

/* With `omits_unchanged`, what is on the screen already becomes transparent. */
static Image cut_patch(const GifWriter *self, Area area, bool omits_unchanged)
{
    Image patch = {{area.width, area.height, 4, SAMPLE_U8}, 4 * area.width, self->patch.data};
    uint8_t *to = patch.data;
    for (size_t y = area.y; y < area.y + area.height; y++) {
        for (size_t x = area.x; x < area.x + area.width; x++, to += 4) {
            uint32_t pixel = pixel_at(&self->waiting, x, y);
            if (omits_unchanged && pixel == pixel_at(&self->shown, x, y))
                pixel = 0;
            memcpy(to, &pixel, sizeof pixel);
        }
    }
    return patch;
}

static bool fits_palette(const Image *patch, int most)
{
    enum { SLOT_BITS = 10 };
    uint64_t slots[1 << SLOT_BITS] = {0};
    for (size_t i = 0; i < patch->shape.width * patch->shape.height; i++) {
        uint32_t pixel = pixel_at(patch, i, 0);
        uint64_t entry = (uint64_t)pixel + 1;
        size_t slot = pixel * 2654435761U >> (32 - SLOT_BITS);
        while (slots[slot] != 0 && slots[slot] != entry)
            slot = (slot + 1) % COUNT_OF(slots);
        if (slots[slot] == 0 && --most < 0)
            return false;
        slots[slot] = entry;
    }
    return true;
}

/* Browsers show a delay of 10 ms or less as 100 ms, so none is rounded down to that. */
static int hundredths(Delay delay)
{
    uint32_t rounded = delay_in(delay, 100, UINT16_MAX);
    return rounded < 2 && delay_in(delay, 1000, UINT16_MAX) > 10 ? 2 : (int)rounded;
}

static bool put_waiting(Writer *writer, Area vanishing, Error *error)
{
    GifWriter *self = writer->state;
    const Shape *shape = &writer->request.shape;
    bool is_first = self->global.count == 0;
    bool is_animated = writer->request.frames && writer->request.frames->count > 1;
    Area area = is_first ? (Area){0, 0, shape->width, shape->height}
                         : area_union(changed_area(&self->shown, &self->waiting), vanishing);
    if (area.width == 0)
        area = (Area){0, 0, 1, 1};
    int most = writer->settings.colours ? writer->settings.colours : MOST_COLOURS;
    /* Leaving pixels out takes an entry, which a frame may need to be exact. */
    Image patch = cut_patch(self, area, false);
    bool fits_whole = fits_palette(&patch, most);
    patch = cut_patch(self, area, true);
    if (fits_whole && !fits_palette(&patch, most))
        patch = cut_patch(self, area, false);
    Palette palette;
    if (!quantise(&patch, most, !is_animated && !writer->settings.no_dither, &palette,
                  self->indices, error))
        return false;
    /* Some readers clear to a colour unless the frame has a transparent entry. */
    if (is_animated && shape->channels == 4 && transparent_index(&palette) < 0 &&
        palette.count < MOST_COLOURS)
        memset(palette.colours[palette.count++], 0, 4);
    memcpy(self->shown.data, self->waiting.data, shape_bytes(&self->shown.shape));
    for (size_t y = 0; vanishing.width > 0 && y < area.height; y++)
        memset(image_row(&self->shown, area.y + y) + 4 * area.x, 0, 4 * area.width);
    GraphicsControlBlock control = {
        .DisposalMode = vanishing.width > 0 ? DISPOSE_BACKGROUND : DISPOSE_DO_NOT,
        .DelayTime = is_animated ? hundredths(self->delay) : 0,
    };
    return put_frame(writer, area, &palette, self->indices, control, error);
}

static bool allocate_images(GifWriter *self, const Shape *given, Error *error)
{
    Shape shape = {given->width, given->height, 4, SAMPLE_U8};
    self->shown = (Image){shape, shape_row_bytes(&shape), calloc(shape_bytes(&shape), 1)};
    self->indices = malloc(shape.width * shape.height);
    return ((self->shown.data && self->indices) || FAIL_MEMORY(error)) &&
           image_allocate(&self->waiting, &shape, error) &&
           image_allocate(&self->next, &shape, error) &&
           image_allocate(&self->patch, &shape, error);
}

static bool add_pixels(Writer *writer, const uint8_t *from, Delay delay, Error *error)
{
    GifWriter *self = writer->state;
    const Shape *shape = &writer->request.shape;
    bool is_first = !self->indices;
    if (is_first && !allocate_images(self, shape, error))
        return false;
    uint8_t *to = self->next.data;
    for (size_t i = 0; i < shape->width * shape->height; i++, from += shape->channels, to += 4) {
        if (shape->channels == 3 || from[3] > UINT8_MAX / 2)
            memcpy(to, (uint8_t[]){from[0], from[1], from[2], UINT8_MAX}, 4);
        else
            memset(to, 0, 4);
    }
    if (!is_first && !put_waiting(writer, vanishing_area(&self->waiting, &self->next), error))
        return false;
    Image spare = self->waiting;
    self->waiting = self->next;
    self->next = spare;
    self->delay = delay;
    return true;
}

static bool add_gif_frame(Writer *writer, FramePart *part, Error *error)
{
    return add_pixels(writer, part->bytes.bytes, part->delay, error);
}

static bool put_end(GifWriter *self, Error *error)
{
    int code = 0;
    bool ok = gif.EGifCloseFile(self->file, &code);
    self->file = NULL;
    return check(self, ok, error);
}

static bool finish_frames(Writer *writer, Error *error)
{
    return put_waiting(writer, (Area){0}, error) && put_end(writer->state, error);
}

static bool finish_gif(Writer *writer, Error *error)
{
    const WriteRequest *request = &writer->request;
    if (!request->palette)
        return add_pixels(writer, writer->image.data, (Delay){0, 1}, error) &&
               finish_frames(writer, error);
    int transparent = transparent_index(request->palette);
    for (int i = 0; i < request->palette->count; i++)
        if (request->palette->colours[i][3] != (i == transparent ? 0 : UINT8_MAX))
            return FAIL(error, "gif cannot hold this palette: only one entry may be transparent");
    Area area = {0, 0, request->shape.width, request->shape.height};
    return put_frame(writer, area, request->palette, writer->image.data, (GraphicsControlBlock){0},
                     error) &&
           put_end(writer->state, error);
}

static void close_gif(Writer *writer)
{
    GifWriter *self = writer->state;
    int code = 0;
    self->is_closing = true;
    if (self->file)
        gif.EGifCloseFile(self->file, &code);
    image_free(&self->shown);
    image_free(&self->waiting);
    image_free(&self->next);
    image_free(&self->patch);
    free(self->indices);
}

const Encoder gif_encoder = {
    .state_size = sizeof(GifWriter),
    .memory = gif_memory,
    .start = start_gif,
    .finish = finish_gif,
    .close = close_gif,
};

const Encoder gif_frame_encoder = {
    .state_size = sizeof(GifWriter),
    .start = start_gif,
    .add_frame = add_gif_frame,
    .takes_pixels = true,
    .finish = finish_frames,
    .close = close_gif,
};
