/* Small text files, however they were saved. The caller frees what these return. */
#pragma once

#include <stddef.h>

#include "core/error.h"

/* All the bytes of a file or pipe; "-" is standard input. */
char *read_small_file(const char *path, size_t most_mib, size_t *size, Error *error);

/*
 * A string whose lines end in '\n'. UTF-16 becomes UTF-8; a byte order mark is dropped, and
 * typographic minus signs, quotes and spaces become ASCII's.
 */
char *plain_text(const char *bytes, size_t size, Error *error);
