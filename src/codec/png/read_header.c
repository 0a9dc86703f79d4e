#include "codec/png/read_header.h"

#include <zlib.h>

#include "codec/png/chunks.h"
#include "codec/png/text.h"

typedef struct PngHeaderReader {
    PngSession session;
    PngHeader *header;
    Metadata *metadata;
    size_t metadata_bytes, text_count;
} PngHeaderReader;

static bool is_among(const Chunk *chunk, const char *types)
{
    for (; *types; types += 4)
        if (chunk_is(chunk, types))
            return true;
    return false;
}

/* libpng limits each chunk but not their sum, so what one expands to is measured beforehand. */
static size_t expanded_size(Cursor *cursor, const Chunk *chunk)
{
    size_t end = chunk->offset + chunk->size;
    cursor->offset = chunk->offset;
    bool is_international = chunk_is(chunk, "iTXt");
    for (int strings = 0; strings < (is_international ? 3 : 1); strings++) {
        while (cursor->offset < end && cursor_byte(cursor) > 0)
            continue;
        cursor->offset += strings > 0 ? 0 : is_international ? 2 : 1;
    }
    z_stream zlib = {0};
    uint8_t discarded[4 * KIB];
    for (int status = inflateInit(&zlib); status == Z_OK && zlib.total_out <= MAX_METADATA;) {
        if (zlib.avail_in == 0 && cursor->offset < end) {
            size_t count = 0;
            zlib.next_in = (uint8_t *)cursor_take_some(cursor, end - cursor->offset, &count);
            zlib.avail_in = (uInt)count;
        }
        zlib.next_out = discarded;
        zlib.avail_out = sizeof discarded;
        status = inflate(&zlib, Z_NO_FLUSH);
    }
    inflateEnd(&zlib);
    return zlib.total_out;
}

/* Counts the chunk against the limit. False for text that is better skipped than refused. */
static bool admit(PngHeaderReader *self, const Chunk *chunk)
{
    Cursor *cursor = self->session.cursor;
    cursor->offset = chunk->offset;
    const uint8_t *keyword = cursor_peek(cursor, sizeof PNG_XMP_KEYWORD);
    bool is_xmp = keyword && memcmp(keyword, PNG_XMP_KEYWORD, sizeof PNG_XMP_KEYWORD) == 0;
    size_t size = is_among(chunk, "iCCPiTXtzTXt") ? expanded_size(cursor, chunk) : 0;
    /* libpng stops keeping texts at a thousand, and XMP must be among them. */
    enum { MAX_TEXTS = 900 };
    bool is_skipped =
        !is_xmp && is_among(chunk, "tEXtiTXtzTXt") &&
        (++self->text_count > MAX_TEXTS || size > (MAX_METADATA - self->metadata_bytes) / 2);
    self->metadata->unread |= is_skipped ? METADATA_TEXT : 0;
    if (!metadata_count(&self->metadata_bytes, CHUNK_HEAD + chunk->size + (is_skipped ? 0 : size),
                        self->session.error))
        png_longjmp(self->session.png, 1);
    return !is_skipped;
}

/* Moves to the next chunk that libpng is to see. False once there is none. */
static bool find_chunk(PngHeaderReader *self)
{
    Cursor *cursor = self->session.cursor;
    for (Chunk chunk;;) {
        size_t start = cursor->offset;
        bool is_chunk = chunk_next(cursor, &chunk);
        size_t end = cursor->offset;
        bool is_image = is_chunk && is_among(&chunk, "IDATfdAT");
        if (is_image && !self->header->data_offset && chunk_is(&chunk, "IDAT"))
            self->header->data_offset = start;
        bool is_late = self->header->data_offset != 0;
        if (is_image)
            continue;
        if (!is_chunk || chunk_is(&chunk, "IEND") || !cursor_has_reached(cursor)) {
            cursor->offset = start;
            return !is_late;
        }
        self->header->has_gain_map |= chunk_is(&chunk, "gdAT");
        bool is_seen =
            admit(self, &chunk) && (!is_late || is_among(&chunk, "eXIftEXtzTXtiTXtpHYsacTLorNT"));
        cursor->offset = is_seen ? start : end;
        if (is_seen)
            return true;
    }
}

/*
 * Metadata may follow the pixels, yet the orientation is needed first. So libpng is shown a file
 * in which the image data comes last.
 */
static void read_with_pixels_last(png_structp png, png_bytep bytes, size_t count)
{
    PngHeaderReader *self = png_get_io_ptr(png);
    if (png_wants_chunk_head(png)) {
        self->session.has_bad_checksum = false;
        if (!find_chunk(self))
            self->session.cursor->offset = self->header->data_offset;
    }
    png_session_read(png, bytes, count);
}

/*
 * These chunks are taken as they are: libpng drops the profile if the others contradict it, and
 * refuses EXIF that has JPEG's prefix.
 */
static int take_unparsed(png_structp png, png_unknown_chunkp chunk)
{
    PngHeaderReader *self = png_get_io_ptr(png);
    const char *type = (const char *)chunk->name;
    bool is_ancillary = type[0] & 0x20;
    if (self->session.has_bad_checksum)
        return is_ancillary;
    if (strcmp(type, "acTL") == 0 && chunk->size == 8)
        self->header->is_animated = load_be32(chunk->data) > 1;
    /* This one is ImageMagick's own. */
    if (strcmp(type, "orNT") == 0 && chunk->size == 1 && chunk->data[0] <= 8)
        self->metadata->fallback_orientation = chunk->data[0];
    if (strcmp(type, "eXIf") == 0 && chunk->size > 0 &&
        !metadata_set_exif(self->metadata, chunk->data, chunk->size, self->session.error))
        png_error(png, "out of memory");
    for (size_t i = 0; i < COLOUR_TAG_COUNT; i++) {
        ColourTag *tag = &self->metadata->colour[i];
        if (!tag->is_set && strcmp(type, png_colour_chunks[i].type) == 0 &&
            chunk->size == png_colour_chunks[i].size) {
            tag->is_set = true;
            memcpy(tag->bytes, chunk->data, chunk->size);
        }
    }
    return is_ancillary;
}

static bool read_chunks(PngSession *session)
{
    static const png_byte parsed[] = "iCCP\0pHYs\0tEXt\0zTXt\0iTXt";
    png_structp png = session->png;
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_AS_DEFAULT, parsed, sizeof parsed / 5);
    png_set_read_user_chunk_fn(png, NULL, take_unparsed);
    png_set_option(png, PNG_SKIP_sRGB_CHECK_PROFILE, PNG_OPTION_ON);
    png_read_info(png, session->info);
    return true;
}

static void take_palette(png_structp png, png_infop info, Palette *palette)
{
    png_colorp colours = NULL;
    png_bytep alphas = NULL;
    int alpha_count = 0;
    png_get_PLTE(png, info, &colours, &palette->count);
    png_get_tRNS(png, info, &alphas, &alpha_count, NULL);
    ASSERT(palette->count <= MAX_COLOURS);
    palette->file_bits = png_get_bit_depth(png, info);
    for (int i = 0; i < palette->count; i++) {
        uint8_t alpha = i < alpha_count ? alphas[i] : UINT8_MAX;
        memcpy(palette->colours[i],
               (uint8_t[]){colours[i].red, colours[i].green, colours[i].blue, alpha}, 4);
    }
}

static void describe_pixels(png_structp png, png_infop info, PngHeader *header)
{
    bool has_palette = png_get_color_type(png, info) == PNG_COLOR_TYPE_PALETTE;
    int count = 0;
    bool has_transparency = png_get_tRNS(png, info, NULL, &count, NULL) && count > 0;
    if (has_palette)
        take_palette(png, info, &header->palette);
    header->bits = png_get_bit_depth(png, info);
    header->is_interlaced = png_get_interlace_type(png, info) != PNG_INTERLACE_NONE;
    header->is_plain =
        header->bits >= 8 && !header->is_interlaced && !has_palette && !has_transparency;
    header->shape = (Shape){
        .width = png_get_image_width(png, info),
        .height = png_get_image_height(png, info),
        .channels = (has_palette ? 3 : png_get_channels(png, info)) + has_transparency,
        .type = header->bits == 16 ? SAMPLE_U16 : SAMPLE_U8,
    };
}

static bool take_metadata(png_structp png, png_infop info, Metadata *metadata, Error *error)
{
    png_uint_32 x = 0;
    png_uint_32 y = 0;
    int unit = 0;
    if (png_get_pHYs(png, info, &x, &y, &unit))
        metadata->density = unit == PNG_RESOLUTION_UNKNOWN
                                ? (Density){x, y, DENSITY_RATIO}
                                : (Density){x / 100.0, y / 100.0, DENSITY_CM};
    png_charp name = NULL;
    png_bytep profile = NULL;
    png_uint_32 size = 0;
    int compression = 0;
    bool ok = !png_get_iCCP(png, info, &name, &compression, &profile, &size) ||
              bytes_append(&metadata->profile, profile, size, error);
    png_textp texts = NULL;
    int count = png_get_text(png, info, &texts, NULL);
    for (int i = 0; ok && i < count; i++)
        ok = png_take_text(metadata, &texts[i], error);
    return ok;
}

bool png_read_header(Cursor *cursor, PngHeader *header, Metadata *metadata, Error *error)
{
    *header = (PngHeader){0};
    PngHeaderReader self = {.header = header, .metadata = metadata};
    PngSession *session = &self.session;
    bool ok = png_session_open(session, cursor, read_with_pixels_last, error) &&
              read_chunks(session) && take_metadata(session->png, session->info, metadata, error);
    if (ok)
        describe_pixels(session->png, session->info, header);
    png_session_close(session);
    return ok;
}
