/* The stream splitter: it ends, and its frames are parts of the input, in order. */
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "codec/codec.h"
#include "fuzz.h"

static void split(int fd, bool single, const uint8_t *data, size_t size)
{
    Error error;
    require(lseek(fd, 0, SEEK_SET) == 0);
    Splitter *splitter = splitter_open(fd, single, &(ReadSettings){.max_pixels = 1 << 20}, &error);
    require(splitter != NULL);
    const uint8_t *rest = data;
    Buffer frame = {0};
    SplitResult result = SPLIT_FRAME;
    for (size_t calls = 0; result == SPLIT_FRAME || result == SPLIT_BAD; calls++) {
        result = splitter_next(splitter, &frame, &error);
        require(calls <= size + 1 && (!single || result == (calls ? SPLIT_END : SPLIT_FRAME)));
        if (result == SPLIT_FRAME) {
            rest = memmem(rest, (size_t)(data + size - rest), frame.bytes, frame.size);
            require(rest != NULL);
            rest += frame.size;
        }
    }
    buffer_free(&frame);
    splitter_close(splitter);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int fd = memfd_create("stream", 0);
    require(fd >= 0 && write(fd, data, size) == (ssize_t)size);
    split(fd, false, data, size);
    split(fd, true, data, size);
    close(fd);
    return 0;
}
