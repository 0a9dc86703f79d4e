#include "codec/sniff.h"

#include <strings.h>

enum { LOOK_AHEAD = 256 };

#define MAGIC(offset, text) offset, sizeof(text) - 1, text

static const struct {
    size_t offset, size;
    const char *bytes, *name;
} unsupported[] = {
    {MAGIC(4, "ftypmsf1"), "a HEIF sequence"},
    {MAGIC(4, "ftypcrx"), "Canon raw (CR3)"},
    {MAGIC(4, "ftyp"), "MP4 or QuickTime video"},
    {MAGIC(4, "jP  "), "JPEG 2000"},
    {MAGIC(0, "\xff\x4f\xff\x51"), "JPEG 2000"},
    {MAGIC(0, "8BPS"), "Photoshop (PSD)"},
    {MAGIC(0, "%PDF"), "PDF"},
    {MAGIC(0, "qoif"), "QOI"},
    {MAGIC(0, "DDS "), "DDS"},
    {MAGIC(0, "\x76\x2f\x31\x01"), "OpenEXR"},
    {MAGIC(0, "#?RADIANCE"), "Radiance HDR"},
    {MAGIC(0, "FUJIFILMCCD-RAW"), "Fujifilm raw (RAF)"},
    {MAGIC(0, "\0\0\1\0"), "ICO"},
    {MAGIC(0, "\x93NUMPY"), "npy, which is only written"},
    {MAGIC(0, "PK\3\4"), "a ZIP archive"},
    {MAGIC(0, "\x1f\x8b"), "gzip data"},
    {MAGIC(0, "version https://git-lfs"), "a Git LFS pointer"},
};

static bool mentions(const uint8_t *bytes, size_t size, const char *word)
{
    size_t length = strlen(word);
    for (size_t i = 0; i + length <= size; i++)
        if (strncasecmp((const char *)bytes + i, word, length) == 0)
            return true;
    return false;
}

static const char *name_unsupported(Cursor *cursor)
{
    for (size_t i = 0; i < COUNT_OF(unsupported); i++)
        if (cursor_has(cursor, unsupported[i].offset, unsupported[i].bytes, unsupported[i].size))
            return unsupported[i].name;
    const uint8_t *bytes = cursor_peek(cursor, 1);
    size_t size = size_min(cursor_available(cursor), LOOK_AHEAD);
    if (mentions(bytes, size, "<html") || mentions(bytes, size, "<!doctype html"))
        return "an HTML page";
    if (mentions(bytes, size, "<svg"))
        return "SVG";
    return mentions(bytes, size, "<?xml") ? "an XML document" : NULL;
}

void sniff_explain(Cursor *cursor, Error *error)
{
    bool empty = !cursor_peek(cursor, 1);
    const char *name = empty ? NULL : name_unsupported(cursor);
    if (cursor->failure)
        cursor_fail(cursor, error);
    else if (empty)
        error_set(error, "the file is empty");
    else if (name)
        error_set(error, "unsupported format: %s", name);
    else
        error_set(error, "not an image in a known format");
}
