/*
 * Joins TIFF files, one for each page, by moving their offsets. So pages are compressed side by
 * side, and only one is held. The files are our own writer's, in the machine's byte order.
 */
#include <tiff.h>

#include "codec/encoder.h"
#include "codec/frames/frames.h"

typedef struct TiffJoiner {
    size_t word;  /* the bytes of an offset: 4, or 8 in a BigTIFF, whose header is two such words */
    Buffer held;  /* the last page, which is yet to point at the next */
    size_t link;  /* where it does so */
    size_t shift; /* from its offsets to those of the whole file */
} TiffJoiner;

static size_t load_number(const Buffer *page, size_t at, size_t size)
{
    uint64_t number = 0;
    ASSERT(at <= page->size && size <= page->size - at && size <= sizeof number);
    memcpy((uint8_t *)&number + (HOST_IS_BIG_ENDIAN ? sizeof number - size : 0), page->bytes + at,
           size);
    return (size_t)number;
}

static void add_to_number(const Buffer *page, size_t at, size_t size, size_t addend)
{
    uint64_t number = load_number(page, at, size) + addend;
    memcpy(page->bytes + at, (uint8_t *)&number + (HOST_IS_BIG_ENDIAN ? sizeof number - size : 0),
           size);
}

/* Gives the place of the directory's pointer to the next. */
static size_t move_directory(const TiffJoiner *self, size_t at)
{
    static const uint8_t type_sizes[] = {0, 1, 1, 2, 4, 8, 1, 1, 2, 4, 8, 4, 8, 4, 0, 0, 8, 8, 8};
    const Buffer *page = &self->held;
    size_t word = self->word;
    size_t count_size = word == 4 ? 2 : 8;
    size_t entry = at + count_size;
    for (size_t left = load_number(page, at, count_size); left > 0; left--, entry += 4 + 2 * word) {
        size_t tag = load_number(page, entry, 2);
        size_t type = load_number(page, entry + 2, 2);
        size_t count = load_number(page, entry + 4, word);
        size_t size = type < COUNT_OF(type_sizes) ? type_sizes[type] : 0;
        size_t values = entry + 4 + word;
        if (count * size > word) {
            values = load_number(page, values, word);
            add_to_number(page, entry + 4 + word, word, self->shift);
        }
        bool is_directory =
            tag == TIFFTAG_EXIFIFD || tag == TIFFTAG_GPSIFD || tag == TIFFTAG_INTEROPERABILITYIFD;
        for (size_t i = 0; (is_directory || tag == TIFFTAG_STRIPOFFSETS) && i < count; i++) {
            if (is_directory)
                move_directory(self, load_number(page, values + i * size, size));
            add_to_number(page, values + i * size, size, self->shift);
        }
    }
    return entry;
}

/* Only the first page keeps its header. */
static bool put_held(Writer *writer, Error *error)
{
    const TiffJoiner *self = writer->state;
    size_t skipped = self->shift == 0 ? 0 : 2 * self->word;
    return writer_put(writer, self->held.bytes + skipped, self->held.size - skipped, error);
}

static bool add_page(Writer *writer, FramePart *part, Error *error)
{
    TiffJoiner *self = writer->state;
    Buffer *page = &part->bytes;
    size_t word = load_number(page, 2, 2) == TIFF_VERSION_BIG ? 8 : 4;
    size_t directory = load_number(page, word, word);
    if (!bytes_append(page, "", page->size % 2, error))
        return false;
    if (self->word != 0) {
        size_t shift = self->shift + self->held.size - 2 * word;
        if (word != self->word || (word == 4 && shift + page->size > UINT32_MAX))
            return FAIL(error, "pages this large and this unequal do not fit one TIFF; use {n}");
        add_to_number(&self->held, self->link, word, shift + directory);
        if (!put_held(writer, error))
            return false;
        self->shift = shift;
    }
    buffer_free(&self->held);
    self->held = *page;
    *page = (Buffer){0};
    self->word = word;
    self->link = move_directory(self, directory);
    return true;
}

static void close_pages(Writer *writer)
{
    buffer_free(&((TiffJoiner *)writer->state)->held);
}

const Encoder tiff_frame_encoder = {
    .state_size = sizeof(TiffJoiner),
    .add_frame = add_page,
    .finish = put_held,
    .close = close_pages,
};
