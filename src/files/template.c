#include "files/template.h"

#include <string.h>

#include "core/size.h"

static const char *const field_names[FIELD_COUNT] = {
    "{dir}", "{rel}", "{stem}", "{ext}", "{size}", "{w}", "{h}", "{n}",
};

typedef enum PieceKind { PIECE_END, PIECE_TEXT, PIECE_FIELD, PIECE_BAD } PieceKind;

typedef struct Piece {
    PieceKind kind;
    Span span;
    Field field;
} Piece;

static Piece next_piece(const char **cursor)
{
    const char *at = *cursor;
    size_t plain = strcspn(at, "{}");
    if (plain > 0 || *at == '\0') {
        *cursor += plain;
        return (Piece){.kind = plain > 0 ? PIECE_TEXT : PIECE_END, .span = {at, plain}};
    }
    if (at[1] == at[0]) {
        *cursor += 2;
        return (Piece){.kind = PIECE_TEXT, .span = {at, 1}};
    }
    const char *close = strchr(at, '}');
    size_t length = close ? (size_t)(close - at) + 1 : strlen(at);
    *cursor += length;
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (strncmp(at, field_names[field], strlen(field_names[field])) == 0)
            return (Piece){.kind = PIECE_FIELD, .field = field};
    return (Piece){.kind = PIECE_BAD, .span = {at, length}};
}

bool template_parse(Template *template, const char *text, Error *error)
{
    *template = (Template){.text = text, .extension = ""};
    const char *cursor = text;
    for (Piece piece; (piece = next_piece(&cursor)).kind != PIECE_END;) {
        if (piece.kind == PIECE_BAD)
            return FAIL(error,
                        "--output: '%.*s' is not a field; expected {dir}, {rel}, {stem}, {ext}, "
                        "{size}, {w}, {h} or {n}, or {{ and }} for braces",
                        (int)size_min(piece.span.length, 64), piece.span.text);
        if (piece.kind == PIECE_FIELD)
            template->uses[piece.field] = true;
    }
    if (*path_base(text) == '\0')
        return FAIL(error, "--output: '%s' names no file; expected one such as out/{stem}.{ext}",
                    text);
    const char *extension = path_extension(text);
    if (!strchr(extension, '}'))
        template->extension = extension;
    return true;
}

void template_expand(const Template *template, const Span values[FIELD_COUNT], Path *path)
{
    path_truncate(path, 0);
    const char *cursor = template->text;
    for (Piece piece; (piece = next_piece(&cursor)).kind != PIECE_END;) {
        Span span = piece.kind == PIECE_FIELD ? values[piece.field] : piece.span;
        path_append(path, span.text, span.length);
    }
}

void template_fixed_folder(const Template *template, Path *folder)
{
    path_truncate(folder, 0);
    const char *cursor = template->text;
    for (Piece piece; (piece = next_piece(&cursor)).kind == PIECE_TEXT;)
        path_append(folder, piece.span.text, piece.span.length);
    path_truncate(folder, (size_t)(path_base(folder->text) - folder->text));
}
