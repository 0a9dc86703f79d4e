/* The table of formats. */
#include <stdio.h>
#include <strings.h>
#include <unistd.h>

#include <png.h>
#include <zlib.h>

#include "codec/config.h"
#include "codec/sniff.h"
#include "core/words.h"

/* In the order in which they are probed and listed. */
#define FORMATS(X)                                                                                 \
    X(png)                                                                                         \
    X(jpeg)                                                                                        \
    X(pnm)                                                                                         \
    X(pbm) X(pgm) X(ppm) X(pam) X(pfm) X(npy) X(webp) X(tiff) X(gif) X(avif) X(heic) X(jxl) X(bmp)

#define DECLARE(name) extern const Format name##_format;
#define ADDRESS(name) &name##_format,
FORMATS(DECLARE)
static const Format *const formats[] = {FORMATS(ADDRESS)};
_Static_assert(COUNT_OF(formats) <= MAX_FORMATS, "raise MAX_FORMATS");

const Format *sniff_format(Cursor *cursor)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (formats[i]->probe && formats[i]->probe(cursor))
            return formats[i];
    return NULL;
}

CodedFormat format_coded_in(int fd)
{
    uint8_t start[32];
    ssize_t size = pread(fd, start, sizeof start, 0);
    Cursor cursor = cursor_over(start, size > 0 ? (size_t)size : 0);
    const Format *format = sniff_format(&cursor);
    return format ? format->coded : CODED_NONE;
}

const Format *format_from_name(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        const char *const *extensions = formats[i]->extensions;
        for (size_t j = 0; j < COUNT_OF(formats[i]->extensions) && extensions[j]; j++)
            if (strcasecmp(name, extensions[j]) == 0)
                return formats[i];
    }
    return NULL;
}

FormatList format_list(FormatListKind kind)
{
    const char *words[COUNT_OF(formats)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (kind == LIST_STREAMED ? formats[i]->measure != NULL : format_is_writable(formats[i]))
            words[count++] = kind == LIST_EXTENSIONS ? formats[i]->extensions[0] : formats[i]->name;
    FormatList list;
    words_join(list.text, sizeof list.text, words, count, " or ");
    return list;
}

void codec_describe_build(char *text, size_t size)
{
    if (snprintf(text, size, "libpng %s\nlibjpeg-turbo %s\nzlib %s\n%s", png_get_libpng_ver(NULL),
                 JPEG_BUILT, zlibVersion(), OPTIONAL_LIBRARIES) < 0)
        text[0] = '\0';
}
