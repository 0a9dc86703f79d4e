#include "core/coded.h"

#include <string.h>

#include "core/size.h"

size_t jpeg_unstuff(uint8_t *out, size_t room, const uint8_t **in, const uint8_t *end)
{
    size_t size = 0;
    while (size < room && *in < end) {
        size_t most = size_min(room - size, (size_t)(end - *in));
        const uint8_t *mark = memchr(*in, 0xff, most);
        bool is_stuffed = mark && mark + 1 < end && mark[1] == 0;
        size_t count = mark ? (size_t)(mark - *in) + is_stuffed : most;
        memmove(out + size, *in, count);
        size += count;
        *in += count + is_stuffed;
        if (!is_stuffed)
            break;
    }
    return size;
}
