#include "codec/tiff/metadata.h"

#include "codec/metadata/exif.h"

static bool take_bytes(const TiffFile *file, uint32_t tag, size_t *total, Buffer *out, Error *error)
{
    uint32_t size = 0;
    void *bytes = NULL;
    return !file->api->TIFFGetField(file->handle, tag, &size, &bytes) ||
           (metadata_count(total, size, error) && bytes_append(out, bytes, size, error));
}

static bool take_exif(Reader *reader, const TiffFile *file, Error *error)
{
    static const uint32_t taken_already[] = {
        EXIF_WIDTH,        EXIF_HEIGHT,          EXIF_ORIENTATION,     EXIF_X_RESOLUTION,
        EXIF_Y_RESOLUTION, EXIF_RESOLUTION_UNIT, EXIF_CHROMA_POSITION, EXIF_XMP};
    Exif exif = {.page = (size_t)file->api->TIFFCurrentDirOffset(file->handle)};
    bool ok = exif_read(&exif, &reader->cursor, reader->input.size, false, error);
    for (size_t i = 0; i < COUNT_OF(taken_already); i++)
        exif_remove(&exif, taken_already[i]);
    reader->losses |= exif.has_layers ? LOSS_PICTURES : 0;
    reader->metadata.unread |= exif.is_incomplete ? METADATA_EXIF : 0;
    ok = ok && exif_write(&reader->metadata.exif, &exif, error);
    exif_free(&exif);
    return ok;
}

bool tiff_read_metadata(Reader *reader, const TiffFile *file, Error *error)
{
    Metadata *metadata = &reader->metadata;
    uint16_t orientation = 0;
    uint16_t unit = RESUNIT_INCH;
    float x = 0;
    float y = 0;
    file->api->TIFFGetField(file->handle, TIFFTAG_ORIENTATION, &orientation);
    file->api->TIFFGetField(file->handle, TIFFTAG_RESOLUTIONUNIT, &unit);
    file->api->TIFFGetField(file->handle, TIFFTAG_XRESOLUTION, &x);
    file->api->TIFFGetField(file->handle, TIFFTAG_YRESOLUTION, &y);
    metadata->orientation = orientation <= 8 ? orientation : 0;
    metadata->density = density_of_tiff(x, y, unit);
    size_t total = 0;
    return take_bytes(file, TIFFTAG_ICCPROFILE, &total, &metadata->profile, error) &&
           take_bytes(file, TIFFTAG_XMLPACKET, &total, &metadata->xmp, error) &&
           take_exif(reader, file, error);
}

#define SET(file, ...) (file)->api->TIFFSetField((file)->handle, __VA_ARGS__)

static bool leave_room_for_maker_note(TiffFile *file, const Metadata *metadata, Error *error)
{
    Exif exif = {0};
    bool ok = exif_read_block(&exif, range_of(&metadata->exif), error) &&
              bytes_extend(&file->written, exif_maker_note_end(&exif), error);
    file->size = file->written.size;
    exif_free(&exif);
    return ok;
}

bool tiff_start_metadata(TiffFile *file, const Metadata *metadata, Error *error)
{
    Density density = metadata->density;
    bool ok =
        SET(file, TIFFTAG_ORIENTATION, metadata->orientation) &&
        (density.x == 0 ||
         (SET(file, TIFFTAG_XRESOLUTION, density.x) && SET(file, TIFFTAG_YRESOLUTION, density.y) &&
          SET(file, TIFFTAG_RESOLUTIONUNIT, RESUNIT_NONE + (int)density.unit)));
    return ok ? leave_room_for_maker_note(file, metadata, error) : tiff_fail(file, error);
}

static void suit_to_tiff(Exif *tags)
{
    /* A transfer function's length suits the input's depth, and the profile says the same. */
    static const uint32_t unsuited[] = {EXIF_CHROMA_POSITION, EXIF_COMPONENTS, EXIF_COMPRESSED_BITS,
                                        EXIF_TRANSFER_FUNCTION};
    for (size_t i = 0; i < COUNT_OF(unsuited); i++)
        exif_remove(tags, unsuited[i]);
    /* Cameras pad their strings, of which libtiff would warn. */
    for (size_t i = 0; i < exif_count(tags); i++) {
        ExifEntry *entry = exif_entry(tags, i);
        const uint8_t *bytes = exif_value(tags, entry).bytes;
        while (entry->type == EXIF_ASCII && entry->size > 1 && !bytes[entry->size - 1] &&
               !bytes[entry->size - 2])
            entry->size--;
    }
}

static bool gather_tags(Exif *tags, Metadata *metadata, Error *error)
{
    const struct {
        uint32_t tag;
        ExifType type;
        const Buffer *value;
    } blocks[] = {
        {TIFFTAG_ICCPROFILE, EXIF_UNDEFINED, &metadata->profile},
        {EXIF_XMP, EXIF_BYTE, &metadata->xmp},
        {EXIF_IPTC, EXIF_LONG, &metadata->iptc},
        {EXIF_PHOTOSHOP, EXIF_BYTE, &metadata->photoshop},
    };
    bool ok = exif_read_block(tags, range_of(&metadata->exif), error) &&
              bytes_extend(&metadata->iptc, size_round_up(metadata->iptc.size, 4), error);
    suit_to_tiff(tags);
    for (size_t i = 0; ok && i < COUNT_OF(blocks); i++)
        ok = blocks[i].value->size == 0 ||
             exif_set(tags, blocks[i].tag, blocks[i].type, range_of(blocks[i].value), error);
    return ok;
}

bool tiff_finish_metadata(TiffFile *file, Metadata *metadata, Error *error)
{
    Exif added = {0};
    Exif all = {0};
    Cursor cursor = cursor_over(file->written.bytes, file->written.size);
    bool ok = gather_tags(&added, metadata, error);
    if (ok && exif_count(&added) > 0)
        ok = exif_read(&all, &cursor, file->written.size, true, error) &&
             (!all.is_incomplete || FAIL(error, "cannot write TIFF: it has too many strips")) &&
             exif_add_all(&all, &added, error) &&
             exif_append_directories(&file->written, &all, error);
    exif_free(&added);
    exif_free(&all);
    return ok;
}
