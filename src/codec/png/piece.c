#include "codec/png/piece.h"

#include <stdlib.h>

#include "codec/deflate/deflate.h"
#include "codec/png/chunks.h"
#include "codec/png/filter.h"

typedef enum Filtering { FILTERING_NONE, FILTERING_PHOTO, FILTERING_OTHER } Filtering;

uint8_t *png_piece_row(const PngPiece *piece, size_t index)
{
    return piece->pixels + index * (FILTER_MARGIN + piece->row_bytes) + FILTER_MARGIN;
}

static void filter_rows(PngPiece *piece, size_t first, size_t count, Filtering filtering)
{
    for (size_t y = first; y < first + count; y++) {
        uint8_t *out = piece->filtered.bytes + y * (1 + piece->row_bytes);
        FilterRow row = {png_piece_row(piece, y + 1), png_piece_row(piece, y), out + 1,
                         piece->row_bytes, piece->pixel_bytes};
        PngFilter filter = filtering == FILTERING_NONE
                               ? FILTER_NONE
                               : png_filter_choose(&row, filtering == FILTERING_PHOTO);
        out[0] = (uint8_t)filter;
        png_filter_apply(filter, &row);
    }
}

/* Deflates `count` rows in place of what the chunk holds after its head. */
static bool search_rows(PngPiece *piece, size_t first, size_t count, int level, ByteRange before)
{
    size_t stride = 1 + piece->row_bytes;
    piece->chunk.size = piece->head_size;
    ByteRange rows = {piece->filtered.bytes + first * stride, count * stride};
    return deflate_search(&piece->chunk, before, rows, level, &piece->error);
}

/* Text and images of few colours pack better without a filter, which a trial on some rows shows. */
static bool filter_by_trial(PngPiece *piece, int level)
{
    size_t count =
        size_min(piece->rows, size_max(piece->rows / 16, 16 * KIB / piece->row_bytes + 3));
    size_t first = (piece->rows - count) / 2;
    size_t sizes[2];
    for (size_t i = 0; i < 2; i++) {
        filter_rows(piece, first, count, i == 0 ? FILTERING_NONE : FILTERING_OTHER);
        if (!search_rows(piece, first, count, level, (ByteRange){0}))
            return false;
        sizes[i] = piece->chunk.size - piece->head_size;
    }
    filter_rows(piece, 0, piece->rows,
                sizes[1] <= sizes[0] + sizes[0] / 16 ? FILTERING_OTHER : FILTERING_NONE);
    return true;
}

/* Gives zlib's level for the filtered rows, or -1 if they are deflated already. */
static bool filter_piece(PngPiece *piece, int *level)
{
    enum { LEVEL_FOR_BUSY = 4, LEVEL_FOR_PLAIN = 6, PLAIN_RATIO = 3 };
    bool is_unfiltered = piece->level == 0 || piece->is_packed;
    filter_rows(piece, 0, piece->rows, is_unfiltered ? FILTERING_NONE : FILTERING_PHOTO);
    bool is_photo = false;
    if (!is_unfiltered && !deflate_runs(&piece->chunk, range_of(&piece->filtered), piece->hints,
                                        &is_photo, &piece->error))
        return false;
    bool is_plain = piece->chunk.size * PLAIN_RATIO < piece->filtered.size ||
                    piece->filtered.size < DEFLATE_SMALL;
    *level = piece->level >= 0 || is_photo ? piece->level
             : is_plain                    ? LEVEL_FOR_PLAIN
                                           : LEVEL_FOR_BUSY;
    return is_unfiltered || is_photo || filter_by_trial(piece, *level);
}

static void hand_on_window(const PngPiece *piece)
{
    PngWindow *window = piece->window_after;
    pthread_mutex_lock(&window->lock);
    window->size = size_min(piece->filtered.size, sizeof window->bytes);
    memcpy(window->bytes, piece->filtered.bytes + piece->filtered.size - window->size,
           window->size);
    pthread_cond_signal(&window->filled);
    pthread_mutex_unlock(&window->lock);
}

/* The piece before this one started first, and waits for nothing until it has handed this on. */
static ByteRange await_window(PngWindow *window)
{
    if (!window)
        return (ByteRange){0};
    pthread_mutex_lock(&window->lock);
    while (window->size == 0)
        pthread_cond_wait(&window->filled, &window->lock);
    pthread_mutex_unlock(&window->lock);
    return (ByteRange){window->bytes, window->size};
}

static void compress_piece(Work *work)
{
    PngPiece *piece = (PngPiece *)work;
    Buffer *chunk = &piece->chunk;
    Error *error = &piece->error;
    piece->filtered.size = piece->rows * (1 + piece->row_bytes);
    bool ok =
        chunk_begin(chunk, "IDAT", error) && (piece->window_before || deflate_begin(chunk, error));
    piece->head_size = chunk->size;
    int level = 0;
    ok = ok && filter_piece(piece, &level);
    hand_on_window(piece);
    piece->ok = ok &&
                (level < 0 ||
                 search_rows(piece, 0, piece->rows, level, await_window(piece->window_before))) &&
                chunk_end(chunk, error);
    piece->adler = piece->ok ? deflate_adler(piece->filtered.bytes, piece->filtered.size) : 0;
}

bool png_piece_allocate(PngPiece *piece, size_t most_rows, Error *error)
{
    piece->work.run = compress_piece;
    piece->pixels = calloc(most_rows + 1, FILTER_MARGIN + piece->row_bytes);
    if (!piece->pixels)
        return FAIL_MEMORY(error);
    return bytes_reserve(&piece->filtered, most_rows * (1 + piece->row_bytes), error);
}

void png_piece_free(PngPiece *piece)
{
    free(piece->pixels);
    buffer_free(&piece->filtered);
    buffer_free(&piece->chunk);
}
