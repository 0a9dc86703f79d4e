#include "cli/parse/text_file.h"

#include <stdlib.h>
#include <string.h>

#include "core/size.h"
#include "core/text.h"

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
        while (
            i < COUNT_OF(CHANGES) &&
            (*in != *CHANGES[i].from || strncmp(in, CHANGES[i].from, strlen(CHANGES[i].from)) != 0))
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

static bool decode(Buffer *text, Error *error)
{
    if (!text_from_utf16(text, error))
        return false;
    if (!buffer_append(text, "", 1))
        return FAIL_MEMORY(error);
    if (strlen((char *)text->bytes) + 1 != text->size)
        return FAIL(error, "the file is not text; save it as CSV, or with numpy.savetxt");
    simplify((char *)text->bytes);
    return true;
}

char *plain_text(const char *bytes, size_t size, Error *error)
{
    Buffer text = {0};
    if (buffer_append(&text, bytes, size) ? decode(&text, error) : FAIL_MEMORY(error))
        return (char *)text.bytes;
    buffer_free(&text);
    return NULL;
}
