/* Finds where a JPEG in a pipe ends. */
#pragma once

#include "codec/frame.h"

/* A frame also ends where the next starts, or the input ends: the reader tells what is missing. */
bool jpeg_measure(FrameMeasure *frame, Error *error);
