/* The image on which an animation's frames are drawn, one over another. */
#pragma once

#include "core/image.h"

/* What becomes of a frame's area before the next frame is drawn. */
typedef enum Disposal { DISPOSAL_KEEP, DISPOSAL_CLEAR, DISPOSAL_RESTORE } Disposal;

typedef struct Canvas {
    Image image; /* of 8 or 16 bits */
    Image saved; /* what the frame covered, if that is to be restored */
    Area area;   /* of the frame, within the image */
    Disposal disposal;
} Canvas;

/* After the image's shape is set. It starts transparent. */
bool canvas_allocate(Canvas *canvas, Error *error);
/* Disposes of the last frame. What lies outside the image is cut off `area`. */
bool canvas_begin_frame(Canvas *canvas, Area area, Disposal disposal, Error *error);
/* Where row `y` of the frame starts. */
uint8_t *canvas_row(const Canvas *canvas, size_t y);
/* Sets or, by its alpha, overlays the frame's row `y`. It has the canvas's channels or no alpha. */
void canvas_draw_row(const Canvas *canvas, size_t y, const uint8_t *row, int channels, bool blends);
void canvas_free(Canvas *canvas);

/* The least area that holds both; one of no width is empty. */
Area area_union(Area a, Area b);
/* The least area outside which two images of one shape are equal. */
Area changed_area(const Image *before, const Image *after);
