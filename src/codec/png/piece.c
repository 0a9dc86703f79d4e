#include "codec/png/piece.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "codec/png/chunks.h"
#include "codec/png/deflate_runs.h"
#include "codec/png/filter.h"

/* Stands for deflate_runs() among zlib's levels. */
enum { LEVEL_RUNS = -1 };

uint8_t *png_piece_row(const PngPiece *piece, size_t index)
{
    return piece->pixels + index * (FILTER_MARGIN + piece->row_bytes) + FILTER_MARGIN;
}

static void filter_rows(PngPiece *piece, bool predicts)
{
    for (size_t y = 0; y < piece->rows; y++) {
        uint8_t *out = piece->filtered.bytes + y * (1 + piece->row_bytes);
        FilterRow row = {png_piece_row(piece, y + 1), png_piece_row(piece, y), out + 1,
                         piece->row_bytes, piece->pixel_bytes};
        PngFilter filter = predicts ? png_filter_choose(&row) : FILTER_NONE;
        out[0] = (uint8_t)filter;
        png_filter_apply(filter, &row);
    }
}

static bool deflate_at(int level, Buffer *out, const uint8_t *bytes, size_t size, Error *error)
{
    enum { FLUSH_ROOM = 16, SMALL_WINDOW_BITS = 13, WINDOW_TO_MEMORY_LEVEL = 7 };
    if (level == LEVEL_RUNS)
        return deflate_runs(out, bytes, size, error);
    z_stream zlib = {.next_in = bytes, .avail_in = (uInt)size};
    /* Clearing full-size tables would take longer than a trial does. */
    int window = size <= 1U << SMALL_WINDOW_BITS ? SMALL_WINDOW_BITS : MAX_WBITS;
    if (deflateInit2(&zlib, level, Z_DEFLATED, -window, window - WINDOW_TO_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK)
        return FAIL_MEMORY(error);
    size_t room = deflateBound(&zlib, size) + FLUSH_ROOM;
    bool ok = bytes_reserve(out, room, error);
    if (ok) {
        zlib.next_out = out->bytes + out->size;
        zlib.avail_out = (uInt)room;
        ok = (deflate(&zlib, Z_SYNC_FLUSH) == Z_OK && zlib.avail_out > 0) ||
             FAIL(error, "zlib failed to compress");
        out->size += room - zlib.avail_out;
    }
    deflateEnd(&zlib);
    return ok;
}

/* Compresses a few slices of the piece, filtered or not, and gives their size. */
static bool try_level(PngPiece *piece, int level, bool filtered, size_t *result)
{
    enum { SLICES = 3, SLICE_BYTES = 2048 };
    uint8_t sample[SLICES * SLICE_BYTES];
    const uint8_t *rows = filtered ? piece->filtered.bytes + 1 : png_piece_row(piece, 1);
    size_t stride = piece->row_bytes + (filtered ? 1 : FILTER_MARGIN);
    size_t part = piece->rows * piece->row_bytes / SLICES;
    size_t slice = size_min(part, SLICE_BYTES);
    for (size_t i = 0; i < SLICES; i++) {
        size_t at = i * part + (part - slice) / 2;
        memcpy(sample + i * slice, rows + at / piece->row_bytes * stride + at % piece->row_bytes,
               slice);
    }
    piece->chunk.size = 0;
    bool ok = deflate_at(level, &piece->chunk, sample, SLICES * slice, &piece->error);
    *result = piece->chunk.size;
    return ok;
}

/* Whether nearly every pixel repeats its neighbour, as in text and drawings but not in photos. */
static bool is_drawing(const PngPiece *piece)
{
    enum { STEP = 61, WORD = 8 };
    size_t changes = 0;
    size_t repeats = 0;
    size_t x = 0;
    for (size_t y = 1; y <= piece->rows; y++, x %= STEP) {
        const uint8_t *row = png_piece_row(piece, y);
        for (; x + WORD <= piece->row_bytes; x += STEP)
            ++*(memcmp(row + x, row + x - piece->pixel_bytes, WORD) == 0 ? &repeats : &changes);
    }
    return repeats > 2 * changes;
}

/* A sample is only a hint, and a search takes ten times as long, so it must promise much. */
static bool clearly_beats(size_t size, size_t other)
{
    return size < other - other / 6;
}

/*
 * Drawings and images of few colours pack best unfiltered, with a search for matches. Photos pack
 * as well filtered with no search at all, and patterns need both.
 */
static bool filter_and_choose(PngPiece *piece, int *level)
{
    enum { LEVEL_TRIAL = 1, LEVEL_PATTERNS = 4, LEVEL_DRAWINGS = 6 };
    bool is_free = piece->level < 0;
    bool unfiltered = piece->level == 0 || piece->is_packed || is_drawing(piece);
    *level = is_free ? LEVEL_DRAWINGS : piece->level;
    filter_rows(piece, !unfiltered);
    if (unfiltered)
        return true;
    size_t by_runs = 0;
    size_t by_matches = 0;
    size_t as_is = 0;
    if (!try_level(piece, LEVEL_RUNS, true, &by_runs) ||
        !try_level(piece, LEVEL_TRIAL, true, &by_matches) ||
        !try_level(piece, LEVEL_TRIAL, false, &as_is))
        return false;
    if (as_is < by_matches && clearly_beats(as_is, by_runs))
        filter_rows(piece, false);
    else if (is_free)
        *level = clearly_beats(by_matches, by_runs) ? LEVEL_PATTERNS : LEVEL_RUNS;
    return true;
}

static void compress_piece(Work *work)
{
    static const uint8_t zlib_header[] = {0x78, 0x9c};
    PngPiece *piece = (PngPiece *)work;
    Buffer *filtered = &piece->filtered;
    Buffer *chunk = &piece->chunk;
    Error *error = &piece->error;
    filtered->size = piece->rows * (1 + piece->row_bytes);
    int level = 0;
    piece->ok = filter_and_choose(piece, &level);
    piece->adler = (uint32_t)adler32_z(1, filtered->bytes, filtered->size);
    piece->ok = piece->ok && chunk_begin(chunk, "IDAT", error) &&
                (!piece->is_first || bytes_append(chunk, zlib_header, 2, error)) &&
                deflate_at(level, chunk, filtered->bytes, filtered->size, error) &&
                chunk_end(chunk, error);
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
