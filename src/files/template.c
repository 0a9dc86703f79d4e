#include "files/template.h"

#include <string.h>

#include "core/size.h"

static const char *const field_names[FIELD_COUNT] = {
    "{dir}", "{rel}", "{stem}", "{ext}", "{size}", "{w}", "{h}", "{n}",
};

typedef enum TokenKind { TOKEN_END, TOKEN_TEXT, TOKEN_FIELD, TOKEN_BAD } TokenKind;

typedef struct Token {
    TokenKind kind;
    Substring part;
    Field field;
} Token;

static Token next_token(const char **cursor)
{
    const char *at = *cursor;
    size_t plain = strcspn(at, "{}");
    if (plain > 0 || *at == '\0') {
        *cursor += plain;
        return (Token){.kind = plain > 0 ? TOKEN_TEXT : TOKEN_END, .part = {at, plain}};
    }
    if (at[1] == at[0]) {
        *cursor += 2;
        return (Token){.kind = TOKEN_TEXT, .part = {at, 1}};
    }
    const char *close = strchr(at, '}');
    size_t length = close ? (size_t)(close - at) + 1 : strlen(at);
    *cursor += length;
    for (Field field = 0; field < FIELD_COUNT; field++)
        if (strncmp(at, field_names[field], strlen(field_names[field])) == 0)
            return (Token){.kind = TOKEN_FIELD, .field = field};
    return (Token){.kind = TOKEN_BAD, .part = {at, length}};
}

bool template_parse(Template *template, const char *text, Error *error)
{
    *template = (Template){.text = text, .extension = ""};
    const char *cursor = text;
    for (Token token; (token = next_token(&cursor)).kind != TOKEN_END;) {
        if (token.kind == TOKEN_BAD)
            return FAIL(error,
                        "--output: '%.*s' is not a field; expected {dir}, {rel}, {stem}, {ext}, "
                        "{size}, {w}, {h} or {n}, or {{ and }} for braces",
                        (int)size_min(token.part.length, 64), token.part.text);
        if (token.kind == TOKEN_FIELD)
            template->uses[token.field] = true;
    }
    if (*path_base(text) == '\0')
        return FAIL(error, "--output: '%s' names no file; expected one such as out/{stem}.{ext}",
                    text);
    const char *extension = path_extension(text);
    if (!strchr(extension, '}'))
        template->extension = extension;
    return true;
}

void template_expand(const Template *template, const Substring values[FIELD_COUNT], Path *path)
{
    path_truncate(path, 0);
    const char *cursor = template->text;
    for (Token token; (token = next_token(&cursor)).kind != TOKEN_END;) {
        Substring part = token.kind == TOKEN_FIELD ? values[token.field] : token.part;
        path_append(path, part.text, part.length);
    }
}

void template_fixed_folder(const Template *template, Path *folder)
{
    path_truncate(folder, 0);
    const char *cursor = template->text;
    for (Token token; (token = next_token(&cursor)).kind == TOKEN_TEXT;)
        path_append(folder, token.part.text, token.part.length);
    path_truncate(folder, (size_t)(path_base(folder->text) - folder->text));
}
