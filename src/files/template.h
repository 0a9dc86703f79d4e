/* The templates of -o. */
#pragma once

#include "core/error.h"
#include "files/path.h"

typedef enum Field {
    FIELD_DIR,
    FIELD_REL,
    FIELD_STEM,
    FIELD_EXT,
    FIELD_SIZE,
    FIELD_WIDTH,
    FIELD_HEIGHT,
    FIELD_FRAME,
    FIELD_COUNT,
} Field;

typedef struct Substring {
    const char *text;
    size_t length;
} Substring;

typedef struct Template {
    const char *text; /* the caller's */
    bool uses[FIELD_COUNT];
    const char *extension; /* that of every expansion, if the text spells it out; else "" */
} Template;

bool template_parse(Template *template, const char *text, Error *error);
void template_expand(const Template *template, const Substring values[FIELD_COUNT], Path *path);
/* The folder that is named before the first field; empty if none is. */
void template_fixed_folder(const Template *template, Path *folder);
