/* Finds where each image in a pipe ends, by its structure, and keeps its bytes. */
#include <ctype.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec/frame.h"
#include "codec/sniff.h"

#define READ_BYTES (64 * KIB)

struct Splitter {
    FrameMeasure frame; /* its cursor's window is `held`; offsets count from the input's start */
    Buffer held;
    size_t start; /* of the frame in hand */
    bool single, over_limit, finished;
    const Format *last_format;
    bool is_lost; /* the bytes at the cursor are the rest of a bad frame */
};

static void fill_from_pipe(Cursor *cursor, size_t wanted)
{
    Splitter *self = (Splitter *)cursor;
    Buffer *held = &self->held;
    if (cursor->offset - self->start + wanted > self->frame.limit) {
        self->over_limit = true;
        return;
    }
    size_t needed = cursor->offset - cursor->window_start + wanted;
    while (held->size < needed && !self->frame.at_end && !cursor->failure) {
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
            self->frame.at_end = got == 0;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = cursor->fd, .events = POLLIN}, 1, -1);
        } else if (errno != EINTR) {
            cursor->failure = errno;
        }
    }
    cursor->window = held->bytes;
    cursor->window_size = held->size;
}

/* Starts a frame at the cursor, and frees the bytes before it once they fill half the buffer. */
static void begin_frame(Splitter *self, bool at_once)
{
    Cursor *cursor = &self->frame.cursor;
    self->start = cursor->offset;
    self->frame.limit = FRAME_OVERHEAD;
    self->over_limit = false;
    size_t spent = size_min(self->start - cursor->window_start, self->held.size);
    if (spent == 0 || (!at_once && spent < self->held.size / 2))
        return;
    self->held.size -= spent;
    memmove(self->held.bytes, self->held.bytes + spent, self->held.size);
    cursor->window_start += spent;
    cursor->window_size = self->held.size;
}

/* Moves the cursor to the frame's end. */
static bool measure(Splitter *self, const Format *format, Error *error)
{
    self->frame.resume = self->start + 1;
    if (format && format->measure)
        return format->measure(&self->frame, error);
    if (format)
        error_set(error, "a stream must be of %s images, not %s", format_list(LIST_STREAMED).text,
                  format->name);
    else
        sniff_explain(&self->frame.cursor, error);
    return false;
}

/* The frame keeps the memory that it was read into; what came after it goes to the other buffer. */
static bool hand_over(Splitter *self, Buffer *frame, Error *error)
{
    Cursor *cursor = &self->frame.cursor;
    const Buffer held = self->held;
    size_t size = size_min(cursor->offset - self->start, held.size);
    if (!bytes_append(frame, held.bytes + size, held.size - size, error))
        return false;
    self->held = *frame;
    *frame = (Buffer){.bytes = held.bytes, .size = size, .capacity = held.capacity};
    cursor->offset = cursor->window_start = self->start + size;
    cursor->window = self->held.bytes;
    cursor->window_size = self->held.size;
    return true;
}

static SplitResult fail_for_good(Splitter *self, Error *error)
{
    self->finished = true;
    if (self->frame.cursor.failure)
        cursor_fail(&self->frame.cursor, error);
    return SPLIT_FATAL;
}

static SplitResult next_single(Splitter *self, Buffer *frame, Error *error)
{
    Cursor *cursor = &self->frame.cursor;
    begin_frame(self, true);
    const Format *format = sniff_format(cursor);
    if (format && !format->measure) {
        self->frame.limit = frame_limit_for(self->frame.max_pixels);
        frame_take_all(&self->frame);
    } else if (!measure(self, format, error)) {
        /* The reader stops where this did, and needs no more than has been read. */
        cursor->offset = self->held.size;
    }
    self->finished = true;
    if (cursor->failure || !hand_over(self, frame, error))
        return fail_for_good(self, error);
    return SPLIT_FRAME;
}

static bool is_padding(int byte)
{
    return byte == 0 || isspace(byte);
}

/* After a bad frame, only a frame of the stream's own format ends the search. */
static bool is_at_frame(Splitter *self, int byte)
{
    if (!self->is_lost)
        return !is_padding(byte);
    Cursor *cursor = &self->frame.cursor;
    const Format *format = self->last_format ? self->last_format : sniff_format(cursor);
    return format && format->measure && format->probe(cursor) &&
           (!format->starts_frame || format->starts_frame(cursor));
}

static bool find_frame(Splitter *self)
{
    for (Cursor *cursor = &self->frame.cursor;; cursor->offset++) {
        begin_frame(self, false);
        const uint8_t *byte = cursor_peek(cursor, 1);
        if (!byte || is_at_frame(self, *byte))
            return byte != NULL;
    }
}

static SplitResult next_of_stream(Splitter *self, Buffer *frame, Error *error)
{
    Cursor *cursor = &self->frame.cursor;
    if (!find_frame(self))
        return cursor->failure ? fail_for_good(self, error) : SPLIT_END;
    begin_frame(self, true);
    const Format *format = sniff_format(cursor);
    self->is_lost = !measure(self, format, error);
    if (cursor->failure || (format && !format->measure))
        return fail_for_good(self, error);
    if (format)
        self->last_format = format;
    if (!self->is_lost)
        return hand_over(self, frame, error) ? SPLIT_FRAME : fail_for_good(self, error);
    if (self->over_limit)
        error_set(error, "the frame has no end within %zu MiB", self->frame.limit / MIB);
    cursor->offset = size_min(self->frame.resume, cursor->window_start + self->held.size);
    return SPLIT_BAD;
}

Splitter *splitter_open(int fd, bool single, const ReadSettings *settings, Error *error)
{
    Splitter *self = malloc(sizeof *self);
    if (self)
        *self = (Splitter){.frame = {.cursor = {.fill = fill_from_pipe, .fd = fd},
                                     .max_pixels = settings->max_pixels,
                                     .is_stream = !single},
                           .single = single};
    else
        (void)FAIL_MEMORY(error);
    return self;
}

SplitResult splitter_next(Splitter *splitter, Buffer *frame, Error *error)
{
    frame->size = 0;
    if (splitter->finished)
        return SPLIT_END;
    return (splitter->single ? next_single : next_of_stream)(splitter, frame, error);
}

void splitter_close(Splitter *splitter)
{
    if (splitter)
        buffer_free(&splitter->held);
    free(splitter);
}

/* After a JPEG, a smaller one is a preview. Limits grow with the pixels, so they show which. */
bool file_has_later_frames(const FileBytes *file)
{
    FrameMeasure frame = {.max_pixels = SIZE_MAX, .at_end = true};
    Cursor *cursor = &frame.cursor;
    Error unused;
    const Format *format = cursor_open(cursor, file, &unused) ? sniff_format(cursor) : NULL;
    bool found = format && format->measure && format->measure(&frame, &unused);
    size_t first_limit = frame.limit;
    for (const uint8_t *byte; found && (byte = cursor_peek(cursor, 1)) && is_padding(*byte);)
        cursor->offset++;
    const Format *next = found ? sniff_format(cursor) : NULL;
    found = next && next->measure && next->measure(&frame, &unused) &&
            (format->coded != CODED_JPEG || frame.limit >= first_limit);
    cursor_close(cursor);
    return found;
}
