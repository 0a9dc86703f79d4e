/* Finds where each image in a pipe ends, by its structure, and keeps its bytes. */
#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec/jpeg/markers.h"
#include "codec/png/chunks.h"
#include "codec/pnm/header.h"
#include "codec/sniff.h"

#define READ_BYTES (64 * KIB)
/* What a frame may take beside its pixels; enough that the reader is the one to name its limit. */
#define FRAME_OVERHEAD (2 * MAX_METADATA)
/* More than any coding of a pixel takes. */
enum { BYTES_PER_PIXEL = 32 };

struct Splitter {
    Cursor cursor; /* its window is `held`; offsets count from the start of the input */
    Buffer held;
    size_t start, limit; /* of the frame in hand; nothing is read past the limit */
    ReadSettings settings;
    bool single, at_end, over_limit, finished;
    Format last_format;
    bool is_lost; /* the bytes at the cursor are the rest of a bad frame */
};

static void fill_from_pipe(Cursor *cursor, size_t wanted)
{
    Splitter *self = (Splitter *)cursor;
    Buffer *held = &self->held;
    if (cursor->offset - self->start + wanted > self->limit) {
        self->over_limit = true;
        return;
    }
    size_t needed = cursor->offset - cursor->window_start + wanted;
    while (held->size < needed && !self->at_end && !cursor->failure) {
        Error unused;
        /* Memory grows with the bytes that arrive, not with what a header claims. */
        size_t count = size_max(READ_BYTES, size_min(needed - held->size, 8 * MIB));
        if (!bytes_reserve(held, count, &unused)) {
            cursor->failure = ENOMEM;
            break;
        }
        ssize_t got = read(cursor->fd, held->bytes + held->size, count);
        if (got >= 0) {
            held->size += (size_t)got;
            self->at_end = got == 0;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = cursor->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            cursor->failure = errno;
        }
    }
    cursor->window = held->bytes;
    cursor->window_size = held->size;
}

/* Starts a frame at the cursor, and lets go of what came before once that is worth a move. */
static void begin_frame(Splitter *self, bool at_once)
{
    Cursor *cursor = &self->cursor;
    self->start = cursor->offset;
    self->limit = FRAME_OVERHEAD;
    self->over_limit = false;
    size_t spent = size_min(self->start - cursor->window_start, self->held.size);
    if (spent == 0 || (!at_once && spent < self->held.size / 2))
        return;
    self->held.size -= spent;
    memmove(self->held.bytes, self->held.bytes + spent, self->held.size);
    cursor->window_start += spent;
    cursor->window_size = self->held.size;
}

static size_t limit_for(size_t pixels)
{
    return FRAME_OVERHEAD + size_min(pixels, SIZE_MAX / 2 / BYTES_PER_PIXEL) * BYTES_PER_PIXEL;
}

static bool allow_pixels(Splitter *self, Shape shape, Error *error)
{
    if (!shape_check(&shape, self->settings.max_pixels, error))
        return false;
    self->limit = limit_for(shape.width * shape.height);
    return true;
}

static bool measure_png(Splitter *self, Error *error)
{
    Cursor *cursor = &self->cursor;
    cursor->offset += PNG_SIGNATURE_SIZE;
    const uint8_t *head = cursor_peek(cursor, CHUNK_HEAD + 8);
    if (head && memcmp(head + 4, "IHDR", 4) == 0) {
        Shape shape = {load_be32(head + CHUNK_HEAD), load_be32(head + CHUNK_HEAD + 4), 1,
                       SAMPLE_U8};
        if (!allow_pixels(self, shape, error))
            return false;
    }
    for (Chunk chunk; chunk_next(cursor, &chunk);)
        if (chunk_is(&chunk, "IEND"))
            return cursor_has_reached(cursor) || cursor_fail(cursor, error);
    /* Only the end chunk may be missing, which the reader can tell. */
    head = cursor_peek(cursor, CHUNK_HEAD);
    if (head)
        return memcmp(head, PNG_SIGNATURE, PNG_SIGNATURE_SIZE) == 0 ||
               FAIL(error, "damaged PNG: bad chunk");
    return (self->at_end && cursor_has_reached(cursor)) || cursor_fail(cursor, error);
}

static void take_all(Splitter *self)
{
    Cursor *cursor = &self->cursor;
    cursor->offset = cursor->window_start + self->held.size;
    for (size_t count = 0; cursor_take_some(cursor, SIZE_MAX, &count);)
        continue;
}

/* A frame also ends where the next starts, or the input ends: the reader tells what is missing. */
static bool measure_jpeg(Splitter *self, Error *error)
{
    Cursor *cursor = &self->cursor;
    cursor->offset += 2;
    for (Segment segment; jpeg_next_segment(cursor, &segment);) {
        if (segment.marker == MARKER_SOI)
            cursor->offset = segment.start;
        if (segment.marker == MARKER_SOI || segment.marker == MARKER_EOI)
            return true;
        if (!marker_is_frame(segment.marker) || segment.size < 5)
            continue;
        cursor->offset = segment.offset;
        const uint8_t *data = cursor_take(cursor, segment.size);
        if (!data)
            break;
        Shape shape = {load_be16(data + 3), load_be16(data + 1), 1, SAMPLE_U8};
        if (!allow_pixels(self, shape, error))
            return false;
    }
    if (!self->at_end)
        return cursor_fail(cursor, error);
    take_all(self);
    return true;
}

static bool measure_pnm(Splitter *self, Error *error)
{
    Cursor *cursor = &self->cursor;
    PnmHeader header;
    if (!pnm_read_header(cursor, &header, error) || !allow_pixels(self, header.shape, error))
        return false;
    const Shape *shape = &header.shape;
    if (!header.is_text) {
        cursor->offset += pnm_row_bytes(&header) * shape->height;
        return cursor_has_reached(cursor) || cursor_fail(cursor, error);
    }
    for (size_t left = shape->width * shape->height * (size_t)shape->channels; left > 0; left--) {
        size_t sample = 0;
        if (!pnm_read_text_sample(cursor, &header, &sample, error))
            return false;
    }
    return true;
}

static bool can_be_split(Format format)
{
    return format != FORMAT_NONE && format != FORMAT_WEBP && format != FORMAT_TIFF;
}

/* Moves the cursor to the frame's end. */
static bool measure(Splitter *self, Format format, Error *error)
{
    if (format == FORMAT_PNG)
        return measure_png(self, error);
    if (format == FORMAT_JPEG)
        return measure_jpeg(self, error);
    if (can_be_split(format))
        return measure_pnm(self, error);
    if (format == FORMAT_NONE)
        sniff_explain(&self->cursor, error);
    else
        error_set(error, "a stream must be of PNG, JPEG or PNM images, not %s",
                  format_name(format));
    return false;
}

/* The frame keeps the memory that it was read into; what came after it is copied. */
static bool hand_over(Splitter *self, uint8_t **bytes, size_t *size, Error *error)
{
    Cursor *cursor = &self->cursor;
    const Buffer frame = self->held;
    *size = size_min(cursor->offset - self->start, frame.size);
    Buffer rest = {0};
    if (!bytes_append(&rest, frame.bytes + *size, frame.size - *size, error))
        return false;
    uint8_t *fitted = realloc(frame.bytes, size_max(*size, 1));
    *bytes = fitted ? fitted : frame.bytes;
    self->held = rest;
    cursor->offset = cursor->window_start = self->start + *size;
    cursor->window = rest.bytes;
    cursor->window_size = rest.size;
    return true;
}

static SplitResult fail_for_good(Splitter *self, Error *error)
{
    self->finished = true;
    if (self->cursor.failure)
        cursor_fail(&self->cursor, error);
    return SPLIT_FATAL;
}

static SplitResult next_single(Splitter *self, uint8_t **bytes, size_t *size, Error *error)
{
    Cursor *cursor = &self->cursor;
    begin_frame(self, true);
    Format format = sniff_format(cursor);
    if (format == FORMAT_WEBP || format == FORMAT_TIFF) {
        self->limit = limit_for(self->settings.max_pixels);
        take_all(self);
    } else if (!measure(self, format, error)) {
        /* The reader stops where this did, and needs no more than has been read. */
        cursor->offset = self->held.size;
    }
    self->finished = true;
    if (cursor->failure || !hand_over(self, bytes, size, error))
        return fail_for_good(self, error);
    return SPLIT_FRAME;
}

/* After a bad frame, only a frame of the stream's own format ends the search. */
static bool is_at_frame(Splitter *self, int byte)
{
    if (!self->is_lost)
        return byte != 0 && !isspace(byte);
    if (byte != 0xff && byte != 0x89 && byte != 'P')
        return false;
    Cursor *cursor = &self->cursor;
    Format format = sniff_format(cursor);
    if (!can_be_split(format) || (self->last_format && format != self->last_format))
        return false;
    if (byte != 'P')
        return true;
    PnmHeader header;
    Error unused;
    bool has_header = pnm_read_header(cursor, &header, &unused);
    cursor->offset = self->start;
    return has_header;
}

static bool find_frame(Splitter *self)
{
    for (Cursor *cursor = &self->cursor;; cursor->offset++) {
        begin_frame(self, false);
        const uint8_t *byte = cursor_peek(cursor, 1);
        if (!byte || is_at_frame(self, *byte))
            return byte != NULL;
    }
}

static SplitResult next_of_stream(Splitter *self, uint8_t **bytes, size_t *size, Error *error)
{
    Cursor *cursor = &self->cursor;
    if (!find_frame(self))
        return cursor->failure ? fail_for_good(self, error) : SPLIT_END;
    begin_frame(self, true);
    Format format = sniff_format(cursor);
    self->is_lost = !measure(self, format, error);
    if (cursor->failure || format == FORMAT_WEBP || format == FORMAT_TIFF)
        return fail_for_good(self, error);
    if (format != FORMAT_NONE)
        self->last_format = format;
    if (!self->is_lost)
        return hand_over(self, bytes, size, error) ? SPLIT_FRAME : fail_for_good(self, error);
    if (self->over_limit)
        error_set(error, "the frame has no end within %zu MiB", self->limit / MIB);
    /* A JPEG may hold a thumbnail, so its search goes on; a cut PNG may have swallowed a frame. */
    size_t end = cursor->window_start + self->held.size;
    cursor->offset = format == FORMAT_JPEG ? size_min(cursor->offset, end) : self->start + 1;
    return SPLIT_BAD;
}

Splitter *splitter_open(int fd, bool single, const ReadSettings *settings, Error *error)
{
    Splitter *self = malloc(sizeof *self);
    if (self)
        *self = (Splitter){
            .cursor = {.fill = fill_from_pipe, .fd = fd}, .settings = *settings, .single = single};
    else
        (void)FAIL_MEMORY(error);
    return self;
}

SplitResult splitter_next(Splitter *splitter, uint8_t **bytes, size_t *size, Error *error)
{
    *bytes = NULL;
    *size = 0;
    if (splitter->finished)
        return SPLIT_END;
    return (splitter->single ? next_single : next_of_stream)(splitter, bytes, size, error);
}

void splitter_close(Splitter *splitter)
{
    if (splitter)
        buffer_free(&splitter->held);
    free(splitter);
}
