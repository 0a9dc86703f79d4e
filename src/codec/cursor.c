#include "codec/cursor.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* After a jump the caller is likely to look at a header and jump again. */
enum { READ_AFTER_JUMP = 512 };
enum { MOST_PARTS = 8, LEAST_PART_BYTES = 384 * KIB };

static size_t read_at_offset(Cursor *cursor, uint8_t *bytes, size_t count)
{
    size_t done = 0;
    while (done < count) {
        ssize_t got = pread(cursor->fd, bytes + done, count - done, (off_t)(cursor->offset + done));
        if (got > 0) {
            done += (size_t)got;
        } else if (got == 0) {
            break;
        } else if (errno != EINTR) {
            cursor->failure = errno;
            break;
        }
    }
    return done;
}

static void fill_from_file(Cursor *cursor, size_t wanted)
{
    ASSERT(wanted <= CURSOR_WINDOW);
    bool jumped = cursor->offset - cursor->window_start > cursor->window_size;
    size_t count = jumped ? size_max(wanted, READ_AFTER_JUMP) : CURSOR_WINDOW;
    cursor->window_start = cursor->offset;
    cursor->window_size = read_at_offset(cursor, cursor->buffer, size_min(count, CURSOR_WINDOW));
}

Cursor cursor_over(const uint8_t *bytes, size_t size)
{
    return (Cursor){.window = bytes, .window_size = size, .fd = -1};
}

bool cursor_open(Cursor *cursor, const FileBytes *input, Error *error)
{
    if (input->fd < 0) {
        *cursor = cursor_over(input->bytes, input->size);
        return true;
    }
    uint8_t *buffer = malloc(CURSOR_WINDOW);
    *cursor = (Cursor){.window = buffer, .fill = fill_from_file, .fd = input->fd, .buffer = buffer};
    return buffer || FAIL_MEMORY(error);
}

void cursor_close(Cursor *cursor)
{
    free(cursor->buffer);
    cursor->buffer = NULL;
}

bool cursor_has(Cursor *cursor, size_t offset, const char *bytes, size_t size)
{
    const uint8_t *found = cursor_peek(cursor, offset + size);
    return found && memcmp(found + offset, bytes, size) == 0;
}

const uint8_t *cursor_take_some(Cursor *cursor, size_t most, size_t *count)
{
    const uint8_t *bytes = cursor_peek(cursor, 1);
    *count = size_min(most, cursor_available(cursor));
    cursor->offset += *count;
    return bytes;
}

size_t cursor_read(Cursor *cursor, void *bytes, size_t count)
{
    uint8_t *out = bytes;
    size_t done = 0;
    while (done < count) {
        size_t got = 0;
        if (cursor->fill == fill_from_file && count - done >= CURSOR_WINDOW &&
            cursor_available(cursor) == 0) {
            got = read_at_offset(cursor, out + done, count - done);
            cursor->offset += got;
            return done + got;
        }
        const uint8_t *some = cursor_take_some(cursor, count - done, &got);
        if (!some)
            break;
        memcpy(out + done, some, got);
        done += got;
    }
    return done;
}

typedef struct FilePart {
    Work work;
    Cursor cursor;
    uint8_t *bytes;
    size_t wanted, got;
} FilePart;

static void read_part(Work *work)
{
    FilePart *part = (FilePart *)work;
    part->got = read_at_offset(&part->cursor, part->bytes, part->wanted);
}

size_t cursor_read_on(Pool *pool, Cursor *cursor, uint8_t *bytes, size_t count)
{
    FilePart parts[MOST_PARTS];
    size_t used = size_min(size_min(count / LEAST_PART_BYTES, pool_threads(pool)), MOST_PARTS);
    if (used < 2 || cursor->fill != fill_from_file)
        return cursor_read(cursor, bytes, count);
    size_t each = size_divide_up(count, used);
    for (size_t i = 0; i < used; i++) {
        parts[i] = (FilePart){
            {.run = read_part}, *cursor, bytes + i * each, size_min(each, count - i * each), 0};
        parts[i].cursor.offset += i * each;
        pool_submit(pool, &parts[i].work);
    }
    size_t done = 0;
    for (size_t i = 0; i < used; i++) {
        pool_wait(pool, &parts[i].work);
        /* Nothing counts after a part that fell short. */
        if (done == i * each) {
            done += parts[i].got;
            cursor->failure = parts[i].cursor.failure;
        }
    }
    cursor->offset += done;
    return done;
}

bool cursor_find(Cursor *cursor, uint8_t value)
{
    for (const uint8_t *bytes; (bytes = cursor_peek(cursor, 1));) {
        size_t available = cursor_available(cursor);
        const uint8_t *found = memchr(bytes, value, available);
        cursor->offset += found ? (size_t)(found - bytes) : available;
        if (found)
            return true;
    }
    return false;
}

bool cursor_has_reached(Cursor *cursor)
{
    cursor->offset--;
    bool exists = cursor_peek(cursor, 1) != NULL;
    cursor->offset++;
    return exists;
}

bool cursor_fail(const Cursor *cursor, Error *error)
{
    if (cursor->failure)
        return FAIL_ERRNO(error, "cannot read", cursor->failure);
    return FAIL(error, "the file is truncated");
}
