/* Finds the pages of a TIFF. Previews, the levels of a pyramid and masks are not pages. */
#include "codec/frames/decoder.h"
#include "codec/tiff/library.h"

static bool is_page(const TiffFile *file)
{
    uint32_t kind = 0;
    file->api->TIFFGetField(file->handle, TIFFTAG_SUBFILETYPE, &kind);
    return !(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK));
}

static bool open_pages(FrameReader *reader, Error *error)
{
    TiffFile *file = reader->state;
    if (!tiff_open_input(file, &reader->file->input, error))
        return false;
    while (reader->list.count <= MAX_FRAMES) {
        uint64_t offset = file->api->TIFFCurrentDirOffset(file->handle);
        if (reader->list.count == 0 || is_page(file)) {
            if (!bytes_append(&reader->offsets, &offset, sizeof offset, error))
                return false;
            reader->list.count++;
        }
        if (file->api->TIFFLastDirectory(file->handle))
            break;
        tiff_clear_complaints();
        if (!file->api->TIFFReadDirectory(file->handle))
            return tiff_fail(file, error) || reader_tolerates(reader->file, error);
    }
    return true;
}

static void close_pages(FrameReader *reader)
{
    tiff_close(reader->state);
}

const FrameDecoder tiff_frame_decoder = {
    .state_size = sizeof(TiffFile),
    .open = open_pages,
    .close = close_pages,
};
