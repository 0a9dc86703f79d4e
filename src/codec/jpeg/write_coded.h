/* JPEG files whose coded data comes from a device. */
#pragma once

#include "codec/codec.h"

bool jpeg_choose_coding(const WriteRequest *request, Coding *coding);
bool jpeg_write_coded(const WriteRequest *request, const CodedPiece *piece, Error *error);
