/* PNG files that a device decodes or encodes. */
#pragma once

#include "codec/codec.h"
#include "codec/png/read_header.h"

/* Whether, by its header, a device may decode it. */
bool png_is_coded(const PngHeader *header);
/* False if the file's IDAT chunks are not whole. */
bool png_find_coded(const FileBytes *file, const PngHeader *header, CodedSource *source);

bool png_choose_coding(const WriteRequest *request, Coding *coding);
bool png_write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error);
