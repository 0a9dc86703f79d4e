/* Text as editors and shells save it. */
#pragma once

#include "core/buffer.h"
#include "core/error.h"

/* Turns UTF-16 that has a byte order mark into UTF-8, and leaves other bytes as they are. */
bool text_from_utf16(Buffer *text, Error *error);
/* Appends a file ("-" is standard input). Fails if it is over `limit` bytes, in whole MiB. */
bool text_read(Buffer *text, const char *path, size_t limit, Error *error);
