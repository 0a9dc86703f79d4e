/* APNG's framing, what we draw of GIF and WebP frames, and the boxes of HEIC that we read. */
#include "codec/frames/frames.h"
#include "codec/heif/boxes.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    enum { MOST_READ = 20 };
    int orientation = heif_properties(data, size, 1).orientation;
    require(orientation >= 1 && orientation <= 8);
    if (size == 0 || (data[0] != 0x89 && data[0] != 'G' && data[0] != 'R'))
        return 0;
    Error error;
    ReadSettings settings = {.max_pixels = 1 << 14, .tolerant = size % 2};
    FrameReader *reader =
        frames_open(&(FileBytes){.fd = -1, .bytes = data, .size = size}, &settings, &error);
    bool ok = reader != NULL;
    for (size_t n = 1; ok && n <= size_min(frames_list(reader)->count, MOST_READ); n++) {
        Frame frame;
        ok = frames_read(reader, n, &frame, &error);
        require(!ok || frame.delay.per_second > 0);
        frame_free(&frame);
    }
    frames_close(reader);
    return 0;
}
