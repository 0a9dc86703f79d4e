#include "cli/text_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/size.h"

static char *read_stream(FILE *file, size_t most_mib, size_t *size, Error *error)
{
    size_t limit = most_mib * MIB;
    char *bytes = malloc(limit + 1);
    if (!bytes) {
        (void)FAIL_MEMORY(error);
        return NULL;
    }
    *size = fread(bytes, 1, limit + 1, file);
    if (ferror(file))
        error_set_errno(error, NULL, errno);
    else if (*size > limit)
        error_set(error, "the file is over the limit of %zu MiB", most_mib);
    else
        return bytes;
    free(bytes);
    return NULL;
}

char *read_small_file(const char *path, size_t most_mib, size_t *size, Error *error)
{
    if (strcmp(path, "-") == 0)
        return read_stream(stdin, most_mib, size, error);
    FILE *file = fopen(path, "rbe");
    if (!file) {
        error_set_errno(error, NULL, errno);
        return NULL;
    }
    char *bytes = read_stream(file, most_mib, size, error);
    (void)fclose(file);
    return bytes;
}

/* `text` has room for twice `*size`, which becomes the text's length. */
static bool from_utf16(const char *bytes, size_t *size, char *text, Error *error)
{
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if ((intptr_t)converter == -1)
        return FAIL_ERRNO(error, "cannot read UTF-16", errno);
    char *in = (char *)bytes;
    char *out = text;
    size_t room = *size * 2;
    bool converted = iconv(converter, &in, size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    *size = (size_t)(out - text);
    return converted || FAIL(error, "the file is not valid UTF-16");
}

static void simplify(char *text)
{
    /* None grows, so the text is changed in place. \x1a ends a DOS file. */
    static const struct {
        const char *from, *to;
    } CHANGES[] = {
        {"\r\n", "\n"},  {"\r", "\n"},    {"\x1a", ""},     {"\uFEFF", ""},   {"\u00A0", " "},
        {"\u2212", "-"}, {"\u2013", "-"}, {"\u201C", "\""}, {"\u201D", "\""},
    };
    char *out = text;
    for (const char *in = text; *in;) {
        size_t i = 0;
        while (i < COUNT_OF(CHANGES) && strncmp(in, CHANGES[i].from, strlen(CHANGES[i].from)) != 0)
            i++;
        if (i == COUNT_OF(CHANGES)) {
            *out++ = *in++;
        } else {
            in += strlen(CHANGES[i].from);
            out = mempcpy(out, CHANGES[i].to, strlen(CHANGES[i].to));
        }
    }
    *out = '\0';
}

static bool decode(const char *bytes, size_t size, char *text, Error *error)
{
    bool is_utf16 =
        size >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    if (!is_utf16)
        memcpy(text, bytes, size);
    else if (!from_utf16(bytes, &size, text, error))
        return false;
    text[size] = '\0';
    if (strlen(text) != size)
        return FAIL(error, "the file is not text; save it as CSV, or with numpy.savetxt");
    simplify(text);
    return true;
}

char *plain_text(const char *bytes, size_t size, Error *error)
{
    char *text = malloc(size * 2 + 1);
    if (text ? decode(bytes, size, text, error) : FAIL_MEMORY(error))
        return text;
    free(text);
    return NULL;
}
