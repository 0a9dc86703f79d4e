/* The names in a file of -T, however it was saved. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

typedef struct NameList {
    Buffer text;
    size_t offset;
    char separator;
} NameList;

/* "-" is standard input. It needs list_close() after a failure too. */
bool list_open(NameList *list, const char *path, bool null_separated, Error *error);
/* NULL after the last. A name lasts until the list is closed. */
const char *list_next(NameList *list);
void list_close(NameList *list);
