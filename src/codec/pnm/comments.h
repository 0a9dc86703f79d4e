/* The comments in a PNM header, as one text with a line for each. */
#pragma once

#include "codec/decoder.h"
#include "codec/encoder.h"

/* Once the header has been read. The cursor, which is at its end, stays there. */
bool pnm_read_comments(Reader *reader, Error *error);
/* Writes a header, with the comments after its first line. */
bool pnm_put_header(Writer *writer, const char *header, Error *error);
