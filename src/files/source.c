#include "files/source.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Up to here one read() costs less than a decoder's many. */
#define SMALL_FILE_BYTES (512 * KIB)

struct Piped {
    uint8_t *bytes; /* NULL after a failure */
    size_t size;
    Error error;
};

struct timespec item_examine(Item *item)
{
    struct stat status;
    if (item->error != 0)
        return (struct timespec){0};
    if (is_standard_stream(item->path) ? fstat(STDIN_FILENO, &status) : stat(item->path, &status)) {
        item->error = errno;
        return (struct timespec){0};
    }
    item->error = S_ISDIR(status.st_mode) ? EISDIR : 0;
    item->regular = S_ISREG(status.st_mode);
    item->size = item->regular ? (size_t)status.st_size : 0;
    item->file = key_of_file(&status);
    return status.st_mtim;
}

bool item_check(const Item *item, Error *error)
{
    if (item->error == EISDIR)
        return FAIL(error, "is a folder (-R reads the images in it)");
    return item->error == 0 || FAIL_ERRNO(error, NULL, item->error);
}

int item_open(const Item *item, Error *error)
{
    if (!item_check(item, error))
        return -1;
    int fd = is_standard_stream(item->path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(item->path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        error_set_errno(error, NULL, errno);
    return fd;
}

void item_forget_piped(Item *item)
{
    if (!item->piped)
        return;
    free(item->piped->bytes);
    free(item->piped);
    item->piped = NULL;
}

static void read_first_image(Piped *piped, const Item *item, const ReadSettings *settings)
{
    int fd = item_open(item, &piped->error);
    if (fd < 0)
        return;
    Splitter *splitter = splitter_open(fd, true, settings, &piped->error);
    if (splitter) {
        SplitResult result = splitter_next(splitter, &piped->bytes, &piped->size, &piped->error);
        if (result != SPLIT_FRAME)
            piped->bytes = NULL;
        if (result == SPLIT_END)
            error_set(&piped->error, "the input is empty");
        splitter_close(splitter);
    }
    close(fd);
}

static bool open_piped(Source *source, Item *item, const ReadSettings *settings, Error *error)
{
    if (!item->piped) {
        item->piped = calloc(1, sizeof *item->piped);
        if (!item->piped)
            return FAIL_MEMORY(error);
        read_first_image(item->piped, item, settings);
    }
    source->input = (FileBytes){.fd = -1, .bytes = item->piped->bytes, .size = item->piped->size};
    return source->input.bytes || FAIL(error, "%s", item->piped->error.text);
}

static bool starts_as_jpeg(int fd)
{
    uint8_t start[2];
    return pread(fd, start, sizeof start, 0) == sizeof start && start[0] == 0xFF &&
           start[1] == 0xD8;
}

/* One byte more than expected is asked for, which shows without fstat() that the size still holds.
 */
static bool read_whole(Source *source, size_t size)
{
    if (!buffer_reserve(&source->memory, size + 1) ||
        pread(source->input.fd, source->memory.bytes, size + 1, 0) != (ssize_t)size)
        return false;
    source_close(source);
    source->input = (FileBytes){.fd = -1, .bytes = source->memory.bytes, .size = size};
    return true;
}

bool source_open(Source *source, Item *item, const ReadSettings *settings, size_t jpeg_limit,
                 Error *error)
{
    /* Files of /proc claim to be empty, and standard input may have been read from already. */
    if (item->piped || item->size == 0 ||
        (is_standard_stream(item->path) && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0))
        return open_piped(source, item, settings, error);
    int fd = item_open(item, error);
    if (fd < 0)
        return false;
    source->input = (FileBytes){.fd = fd};
    bool whole = item->size <= SMALL_FILE_BYTES || (item->size <= jpeg_limit && starts_as_jpeg(fd));
    if (whole && read_whole(source, item->size))
        return true;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return FAIL_ERRNO(error, NULL, errno);
    source->input.size = (size_t)status.st_size;
    return true;
}

void source_adopt(Source *source, uint8_t *bytes, size_t size)
{
    buffer_free(&source->memory);
    source->memory = (Buffer){.bytes = bytes, .capacity = size};
    source->input = (FileBytes){.fd = -1, .bytes = bytes, .size = size};
}

void source_close(Source *source)
{
    if (source->input.fd >= 0)
        close(source->input.fd);
    source->input = (FileBytes){.fd = -1};
}
