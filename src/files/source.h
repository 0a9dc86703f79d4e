/* Gets at the bytes of an input. */
#pragma once

#include "codec/codec.h"
#include "core/buffer.h"
#include "files/item.h"

/* Fills in what stat() knows of the item, or its error. Gives the time of its last change. */
struct timespec item_examine(Item *item);
/* False, with the cause, if the item has an error. */
bool item_check(const Item *item, Error *error);
/* A descriptor for the caller to close, or -1. */
int item_open(const Item *item, Error *error);
void item_forget_piped(Item *item);

typedef struct Source {
    FileBytes input;
    Buffer memory; /* kept from one file to the next */
} Source;

#define SOURCE_CLOSED ((Source){.input.fd = -1})

/*
 * Small files, and JPEGs of up to `jpeg_limit` bytes, are read whole and closed. A pipe's first
 * image stays with the item, so that it too can be opened again.
 */
bool source_open(Source *source, Item *item, const ReadSettings *settings, size_t jpeg_limit,
                 Error *error);
/* Takes over bytes from malloc(). */
void source_adopt(Source *source, uint8_t *bytes, size_t size);
/* Leaves `memory` to the caller. */
void source_close(Source *source);
