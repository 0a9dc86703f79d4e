#include "codec/pnm/comments.h"

bool pnm_read_comments(Reader *reader, Error *error)
{
    Cursor *cursor = &reader->cursor;
    size_t end = cursor->offset;
    Buffer text = {0};
    bool ok = true;
    for (cursor->offset = 0; ok && cursor->offset < end && cursor_peek(cursor, 1);) {
        if (cursor_byte(cursor) != '#')
            continue;
        ok = bytes_append(&text, "\n", text.size > 0, error);
        cursor->offset += CURSOR_HAS(cursor, 0, " ");
        for (int byte = 0; ok && (byte = cursor_byte(cursor)) >= 0 && byte != '\n' && byte != '\r';)
            ok = bytes_append(&text, &(uint8_t){(uint8_t)byte}, 1, error);
    }
    cursor->offset = end;
    ok = ok && metadata_add_comment(&reader->metadata, range_of(&text), error);
    buffer_free(&text);
    return ok;
}

bool pnm_put_header(Writer *writer, const char *header, Error *error)
{
    size_t first_line = strcspn(header, "\n") + 1;
    bool ok = writer_put(writer, header, first_line, error);
    MetadataText text;
    for (size_t at = 0; metadata_next_text(&writer->metadata, &at, &text);) {
        for (const char *line = (const char *)text.value.bytes; ok && *line;) {
            size_t length = strcspn(line, "\r\n");
            ok = writer_put(writer, "# ", 2, error) && writer_put(writer, line, length, error) &&
                 writer_put(writer, "\n", 1, error);
            line += length + strspn(line + length, "\r\n");
        }
    }
    return ok && writer_put(writer, header + first_line, strlen(header + first_line), error);
}
