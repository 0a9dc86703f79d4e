#include "core/text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#include "core/size.h"

bool text_from_utf16(Buffer *text, Error *error)
{
    if (text->size < 2 ||
        (memcmp(text->bytes, "\xff\xfe", 2) != 0 && memcmp(text->bytes, "\xfe\xff", 2) != 0))
        return true;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return FAIL_ERRNO(error, "cannot read UTF-16", errno);
    Buffer converted = {0};
    size_t room = text->size * 2;
    bool ok = buffer_reserve(&converted, room) || FAIL_MEMORY(error);
    char *in = (char *)text->bytes;
    char *out = (char *)converted.bytes;
    ok = ok && (iconv(converter, &in, &text->size, &out, &room) != (size_t)-1 ||
                FAIL(error, "the file is not valid UTF-16"));
    iconv_close(converter);
    converted.size = (size_t)(out - (char *)converted.bytes);
    buffer_free(text);
    *text = converted;
    return ok;
}

static bool read_to_end(Buffer *text, FILE *file, size_t limit, Error *error)
{
    char block[16 * KIB];
    while (!feof(file)) {
        size_t size = fread(block, 1, sizeof block, file);
        if (ferror(file))
            return FAIL_ERRNO(error, NULL, errno);
        if (text->size + size > limit)
            return FAIL(error, "the file is over the limit of %zu MiB", limit / MIB);
        if (!buffer_append(text, block, size))
            return FAIL_MEMORY(error);
    }
    return true;
}

bool text_read(Buffer *text, const char *path, size_t limit, Error *error)
{
    if (strcmp(path, "-") == 0)
        return read_to_end(text, stdin, limit, error);
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL_ERRNO(error, NULL, errno);
    bool ok = read_to_end(text, file, limit, error);
    (void)fclose(file);
    return ok;
}
