/* Small text files, however they were saved. The caller frees what these give. */
#pragma once

#include <stddef.h>

#include "core/buffer.h"
#include "core/error.h"

/* All the bytes of a file or pipe; "-" is standard input. */
bool read_small_file(Buffer *bytes, const char *path, size_t limit, Error *error);

/*
 * A string whose lines end in '\n'. UTF-16 becomes UTF-8; a byte order mark is dropped, and
 * typographic minus signs, quotes and spaces become ASCII's.
 */
char *plain_text(const char *bytes, size_t size, Error *error);
