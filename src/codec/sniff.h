/* Telling a file's format from its first bytes. */
#pragma once

#include "codec/cursor.h"

/* NULL if the bytes at the cursor, which stays, start nothing that can be read. */
const Format *sniff_format(Cursor *cursor);
/* Says what such bytes seem to be instead. */
void sniff_explain(Cursor *cursor, Error *error);
