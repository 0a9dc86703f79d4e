#include "codec/deflate/inflate.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

#include "codec/config.h"
#include "codec/library.h"
#include "core/size.h"

struct Inflater {
    z_stream zlib;
    struct inflate_state *isal; /* in place of zlib */
};

static void advance(InflateStep *step, size_t in_left, size_t out_left)
{
    step->in += step->in_size - in_left;
    step->out += step->out_size - out_left;
    step->in_size = in_left;
    step->out_size = out_left;
}

#ifdef ISAL_BUILT

#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>

#define WORTH_LOADING (64 * KIB)
#define ISAL_FUNCTIONS(X, api)                                                                     \
    X(api, isal_inflate_init) X(api, isal_inflate) X(api, crc32_gzip_refl)
DEFINE_LIBRARY(isal, "libisal.so.2", ISAL_FUNCTIONS);

static bool start_isal(Inflater *inflater, size_t compressed_size)
{
    Error unused;
    if (compressed_size < WORTH_LOADING || !library_load(&isal_library, &unused) ||
        !(inflater->isal = calloc(1, sizeof *inflater->isal)))
        return false;
    isal.isal_inflate_init(inflater->isal);
    inflater->isal->crc_flag = ISAL_ZLIB;
    return true;
}

static InflateResult run_isal(struct inflate_state *state, InflateStep *step)
{
    state->next_in = (uint8_t *)step->in;
    state->avail_in = (uint32_t)step->in_size;
    state->next_out = step->out;
    state->avail_out = (uint32_t)step->out_size;
    int status = isal.isal_inflate(state);
    advance(step, state->avail_in, state->avail_out);
    if (status != ISAL_DECOMP_OK)
        return INFLATE_DAMAGED;
    return state->block_state == ISAL_BLOCK_FINISH ? INFLATE_END : INFLATE_MORE;
}

#endif

Inflater *inflater_create(size_t compressed_size)
{
    Inflater *inflater = calloc(1, sizeof *inflater);
#ifdef ISAL_BUILT
    if (inflater && start_isal(inflater, compressed_size))
        return inflater;
#endif
    if (inflater && inflateInit(&inflater->zlib) == Z_OK)
        return inflater;
    free(inflater);
    return NULL;
}

InflateResult inflater_run(Inflater *inflater, InflateStep *step)
{
#ifdef ISAL_BUILT
    if (inflater->isal)
        return run_isal(inflater->isal, step);
#endif
    z_stream *zlib = &inflater->zlib;
    zlib->next_in = step->in;
    zlib->avail_in = (uInt)step->in_size;
    zlib->next_out = step->out;
    zlib->avail_out = (uInt)step->out_size;
    int status = inflate(zlib, Z_NO_FLUSH);
    advance(step, zlib->avail_in, zlib->avail_out);
    if (status == Z_STREAM_END)
        return INFLATE_END;
    return status == Z_OK || status == Z_BUF_ERROR ? INFLATE_MORE : INFLATE_DAMAGED;
}

uint32_t inflater_crc(const Inflater *inflater, uint32_t crc, const uint8_t *bytes, size_t size)
{
#ifdef ISAL_BUILT
    if (inflater->isal)
        return isal.crc32_gzip_refl(crc, bytes, size);
#endif
    return (uint32_t)crc32_z(crc, bytes, size);
}

void inflater_destroy(Inflater *inflater)
{
    if (!inflater)
        return;
    if (!inflater->isal)
        inflateEnd(&inflater->zlib);
    free(inflater->isal);
    free(inflater);
}
