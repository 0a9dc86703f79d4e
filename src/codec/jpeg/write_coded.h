/* JPEG files whose coded data comes from a device. */
#pragma once

#include "codec/codec.h"

bool jpeg_choose_coding(const WriteRequest *request, Coding *coding);
/* The segments between the metadata and the data of such a coding. */
bool jpeg_append_frame(Buffer *out, const WriteRequest *request, Error *error);
bool jpeg_write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error);
