#include "files/inputs/contents.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* Up to here one read() costs less than a decoder's many. */
#define SMALL_FILE_BYTES (512 * KIB)

struct Piped {
    Buffer image; /* without memory after a failure */
    Error error;
};

void input_forget_piped(Input *input)
{
    if (!input->piped)
        return;
    buffer_free(&input->piped->image);
    free(input->piped);
    input->piped = NULL;
}

static void read_first_image(Piped *piped, const Input *input, const ReadSettings *settings)
{
    int fd = input_open(input, &piped->error);
    if (fd < 0)
        return;
    Splitter *splitter = splitter_open(fd, true, settings, &piped->error);
    if (splitter) {
        SplitResult result = splitter_next(splitter, &piped->image, &piped->error);
        if (result != SPLIT_FRAME)
            buffer_free(&piped->image);
        if (result == SPLIT_END)
            error_set(&piped->error, "the input is empty");
        splitter_close(splitter);
    }
    close(fd);
}

static bool open_piped(Contents *contents, Input *input, const ReadSettings *settings, Error *error)
{
    if (!input->piped) {
        input->piped = calloc(1, sizeof *input->piped);
        if (!input->piped)
            return FAIL_MEMORY(error);
        read_first_image(input->piped, input, settings);
    }
    contents->file =
        (FileBytes){.fd = -1, .bytes = input->piped->image.bytes, .size = input->piped->image.size};
    return contents->file.bytes || FAIL(error, "%s", input->piped->error.text);
}

/* Asking for one byte more than expected shows, without fstat(), that the size still holds. */
static bool read_whole(Contents *contents, size_t size)
{
    if (!buffer_reserve(&contents->memory, size + 1) ||
        pread(contents->file.fd, contents->memory.bytes, size + 1, 0) != (ssize_t)size)
        return false;
    contents_close(contents);
    contents->file = (FileBytes){.fd = -1, .bytes = contents->memory.bytes, .size = size};
    return true;
}

bool contents_open(Contents *contents, Input *input, const ReadSettings *settings,
                   unsigned coded_formats, size_t coded_limit, Error *error)
{
    contents->status.st_mode = 0;
    /* Files of /proc claim to be empty, and standard input may have been read from already. */
    if (input->piped || input->size == 0 ||
        (is_standard_stream(input->path) && lseek(STDIN_FILENO, 0, SEEK_CUR) != 0))
        return open_piped(contents, input, settings, error);
    int fd = input_open(input, error);
    if (fd < 0)
        return false;
    contents->file = (FileBytes){.fd = fd};
    if (contents->wants_status && fstat(fd, &contents->status) != 0)
        return FAIL_ERRNO(error, NULL, errno);
    bool whole = input->size <= SMALL_FILE_BYTES || (coded_formats && input->size <= coded_limit &&
                                                     (format_coded_in(fd) & coded_formats));
    if (whole && read_whole(contents, input->size))
        return true;
    struct stat status;
    if (fstat(fd, &status) != 0)
        return FAIL_ERRNO(error, NULL, errno);
    contents->file.size = (size_t)status.st_size;
    return true;
}

void contents_use_memory(Contents *contents)
{
    const Buffer *memory = &contents->memory;
    contents->file = (FileBytes){.fd = -1, .bytes = memory->bytes, .size = memory->size};
}

void contents_borrow(Contents *contents, const Contents *owner)
{
    contents->file = owner->file;
    contents->status = owner->status;
    contents->is_borrowed = true;
}

void contents_close(Contents *contents)
{
    if (contents->file.fd >= 0 && !contents->is_borrowed)
        close(contents->file.fd);
    contents->is_borrowed = false;
    contents->file = (FileBytes){.fd = -1};
}
