#include "codec/pnm/header.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/metadata/metadata.h"

enum { WORD_SIZE = 64 };

/* Returns the line's end, or -1. */
static int skip_line(Cursor *cursor)
{
    int byte = 0;
    do
        byte = cursor_byte(cursor);
    while (byte >= 0 && byte != '\n' && byte != '\r');
    return byte;
}

/* A comment counts as the line end that closes it. */
static int next_character(Cursor *cursor)
{
    int byte = cursor_byte(cursor);
    return byte == '#' ? skip_line(cursor) : byte;
}

static int next_visible(Cursor *cursor)
{
    int byte = 0;
    do
        byte = next_character(cursor);
    while (byte >= 0 && isspace(byte));
    return byte;
}

/* Also takes the one blank that ends the word. */
static bool read_word(Cursor *cursor, char word[WORD_SIZE], Error *error)
{
    size_t length = 0;
    int byte = next_visible(cursor);
    for (; byte >= 0 && !isspace(byte); byte = next_character(cursor)) {
        if (length == WORD_SIZE - 1 || byte == 0)
            return FAIL(error, "damaged PNM: expected a number");
        word[length++] = (char)byte;
    }
    word[length] = '\0';
    return length > 0 || cursor_fail(cursor, error);
}

static bool read_number(Cursor *cursor, size_t *number, Error *error)
{
    char word[WORD_SIZE] = "";
    if (!read_word(cursor, word, error))
        return false;
    *number = 0;
    for (const char *digit = word; *digit; digit++) {
        if (*digit < '0' || *digit > '9')
            return FAIL(error, "damaged PNM: expected a number");
        if (!size_multiply(*number, 10, number) || !size_add(*number, (size_t)*digit - '0', number))
            return FAIL(error, "damaged PNM: a number is too large");
    }
    return true;
}

static bool set_max_value(PnmHeader *header, size_t max_value, Error *error)
{
    if (max_value < 1 || max_value > UINT16_MAX)
        return FAIL(error, "damaged PNM: the maximum value %zu is not from 1 to 65535", max_value);
    header->max_value = (uint32_t)max_value;
    header->shape.type = max_value > UINT8_MAX ? SAMPLE_U16 : SAMPLE_U8;
    return true;
}

/* The samples start on the line after ENDHDR, and the cursor is one blank past that word. */
static void finish_pam_header(Cursor *cursor)
{
    size_t end = cursor->offset--;
    int byte = 0;
    do
        byte = cursor_byte(cursor);
    while (byte == ' ' || byte == '\t' || byte == '\r');
    if (byte != '\n')
        cursor->offset = end;
}

static bool read_pam_fields(Cursor *cursor, PnmHeader *header, Error *error)
{
    size_t depth = 0;
    size_t max_value = 0;
    for (;;) {
        char word[WORD_SIZE] = "";
        if (!read_word(cursor, word, error))
            return false;
        if (strcmp(word, "ENDHDR") == 0) {
            finish_pam_header(cursor);
            break;
        }
        size_t *field = strcmp(word, "WIDTH") == 0    ? &header->shape.width
                        : strcmp(word, "HEIGHT") == 0 ? &header->shape.height
                        : strcmp(word, "DEPTH") == 0  ? &depth
                        : strcmp(word, "MAXVAL") == 0 ? &max_value
                                                      : NULL;
        if (field) {
            if (!read_number(cursor, field, error))
                return false;
        } else if (strcmp(word, "TUPLTYPE") == 0) {
            cursor->offset--;
            const uint8_t *type = cursor_peek(cursor, 5);
            if (type && memcmp(type + 1, "CMYK", 4) == 0)
                return FAIL(error, "unsupported format: CMYK PAM");
            skip_line(cursor);
        } else {
            return FAIL(error, "damaged PNM: an unknown line in the PAM header");
        }
    }
    if (depth < 1 || depth > 4)
        return FAIL(error, "unsupported format: PAM with %zu channels", depth);
    header->shape.channels = (int)depth;
    return set_max_value(header, max_value, error);
}

/* The sign gives the byte order. */
static bool read_pfm_scale(Cursor *cursor, PnmHeader *header, Error *error)
{
    char word[WORD_SIZE] = "";
    if (!read_word(cursor, word, error))
        return false;
    char *end = NULL;
    double scale = strtod(word, &end);
    if (*end || !isfinite(scale) || scale == 0)
        return FAIL(error, "damaged PFM: bad scale");
    header->shape.type = SAMPLE_F32;
    header->is_big_endian = scale > 0;
    header->white = fabs(scale);
    return true;
}

static bool read_fields(Cursor *cursor, int kind, PnmHeader *header, Error *error)
{
    if (kind == '7')
        return read_pam_fields(cursor, header, error);
    header->shape.channels = kind == '3' || kind == '6' || kind == 'F' ? 3 : 1;
    header->is_text = kind <= '3';
    header->is_bitmap = kind == '1' || kind == '4';
    if (!read_number(cursor, &header->shape.width, error) ||
        !read_number(cursor, &header->shape.height, error))
        return false;
    if (kind == 'F' || kind == 'f')
        return read_pfm_scale(cursor, header, error);
    size_t max_value = 1;
    return (header->is_bitmap || read_number(cursor, &max_value, error)) &&
           set_max_value(header, max_value, error);
}

bool pnm_read_header(Cursor *cursor, PnmHeader *header, Error *error)
{
    *header = (PnmHeader){.is_big_endian = true};
    size_t start = cursor->offset;
    size_t total = 0;
    const uint8_t *magic = cursor_take(cursor, 2);
    if (!magic)
        return cursor_fail(cursor, error);
    int kind = magic[1];
    bool has_crlf = CURSOR_HAS(cursor, 0, "\r\n");
    if (!read_fields(cursor, kind, header, error))
        return false;
    /* One blank ends the header, unless its lines are those of Windows. */
    if (has_crlf) {
        cursor->offset--;
        cursor->offset += CURSOR_HAS(cursor, 0, "\r\n") ? 2 : 1;
    }
    return metadata_count(&total, cursor->offset - start, error);
}

size_t pnm_row_bytes(const PnmHeader *header)
{
    const Shape *shape = &header->shape;
    return header->is_bitmap ? size_divide_up(shape->width, 8) : shape_row_bytes(shape);
}

bool pnm_read_text_sample(Cursor *cursor, const PnmHeader *header, size_t *sample, Error *error)
{
    if (!header->is_bitmap)
        return read_number(cursor, sample, error);
    int byte = next_visible(cursor);
    if (byte < 0)
        return cursor_fail(cursor, error);
    *sample = byte == '1';
    return byte == '0' || byte == '1' || FAIL(error, "damaged PNM: expected 0 or 1");
}
