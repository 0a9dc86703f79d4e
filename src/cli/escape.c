#include "cli/escape.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* The length of the UTF-8 character at `text`, or 0 if it is not a valid one. */
static size_t decode_utf8(const uint8_t *text, uint32_t *code)
{
    static const uint32_t LEAST[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = *text;
    if (*text < 0x80)
        return 1;
    size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
    if (*text < 0xc0 || *text >= 0xf8)
        return 0;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (text[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= LEAST[length] && *code <= 0x10ffff && !is_surrogate ? length : 0;
}

/* With the line and paragraph separators, at which some readers split lines. */
static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

static void put_escape(const uint8_t *bytes, size_t length, uint32_t code, bool json, FILE *file)
{
    static const char SHORT[] = "\\\"\n\t\r";
    static const char LETTERS[] = "\\\"ntr";
    const char *found = strchr(SHORT, *bytes);
    if (found) {
        fprintf(file, "\\%c", LETTERS[found - SHORT]);
    } else if (json) {
        fprintf(file, "\\u%04x", code);
    } else {
        for (size_t i = 0; i < length; i++)
            fprintf(file, "\\x%02x", bytes[i]);
    }
}

static void put_text(const char *text, bool json, FILE *file)
{
    const uint8_t *at = (const uint8_t *)text;
    const uint8_t *pending = at;
    while (*at) {
        uint32_t code = 0;
        size_t length = decode_utf8(at, &code);
        if (length > 0 && !is_control(code) && code != '\\' && !(json && code == '"')) {
            at += length;
            continue;
        }
        if (length == 0) {
            length = 1;
            code = 0xdc00U + *at;
        }
        fwrite(pending, 1, (size_t)(at - pending), file);
        put_escape(at, length, code, json, file);
        pending = at += length;
    }
    fwrite(pending, 1, (size_t)(at - pending), file);
}

void put_escaped(const char *text, FILE *file)
{
    put_text(text, false, file);
}

void put_json_string(const char *text, FILE *file)
{
    if (!text) {
        fputs("null", file);
        return;
    }
    fputc('"', file);
    put_text(text, true, file);
    fputc('"', file);
}
