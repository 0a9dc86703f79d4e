/* Small text files, however they were saved. The caller frees what this gives. */
#pragma once

#include <stddef.h>

#include "core/error.h"

/*
 * A string whose lines end in '\n'. UTF-16 becomes UTF-8; a byte order mark is dropped, and
 * typographic minus signs, quotes and spaces become ASCII's.
 */
char *plain_text(const char *bytes, size_t size, Error *error);
