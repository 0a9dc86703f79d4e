#include "codec/jxl/common.h"

#include <stdatomic.h>

#include "core/pool.h"

typedef struct JxlLoop {
    void *state;
    JxlParallelRunFunction function;
    atomic_size_t next;
    size_t end;
} JxlLoop;

typedef struct JxlShare {
    Work work;
    JxlLoop *loop;
    size_t thread;
} JxlShare;

static void run_share(Work *work)
{
    const JxlShare *share = (JxlShare *)work;
    JxlLoop *loop = share->loop;
    for (size_t i; (i = loop->next++) < loop->end;)
        loop->function(loop->state, (uint32_t)i, share->thread);
}

JxlParallelRetCode jxl_run_on_pool(void *pool, void *state, JxlParallelRunInit init,
                                   JxlParallelRunFunction function, uint32_t first, uint32_t end)
{
    enum { MAX_SHARES = 64 };
    size_t count = size_max(size_min(size_min(pool_threads(pool), MAX_SHARES), end - first), 1);
    JxlParallelRetCode code = init(state, count);
    if (code != 0)
        return code;
    JxlLoop loop = {state, function, first, end};
    JxlShare shares[MAX_SHARES];
    Pool *helpers = count > 1 ? pool : NULL;
    for (size_t i = 0; i < count; i++) {
        shares[i] = (JxlShare){{.run = run_share}, &loop, i};
        pool_submit(helpers, &shares[i].work);
    }
    for (size_t i = 0; i < count; i++)
        pool_wait(helpers, &shares[i].work);
    return 0;
}

JxlPixelFormat jxl_pixel_format(const Shape *shape)
{
    static const JxlDataType types[] = {JXL_TYPE_UINT8, JXL_TYPE_UINT16, JXL_TYPE_FLOAT};
    return (JxlPixelFormat){(uint32_t)shape->channels, types[shape->type], JXL_NATIVE_ENDIAN, 0};
}

/* Otherwise JPEG XL numbers its primaries and curves as H.273 does. */
enum { DISPLAY_P3 = 12 };

static bool is_named_curve(int transfer)
{
    return transfer == JXL_TRANSFER_FUNCTION_709 || transfer == JXL_TRANSFER_FUNCTION_LINEAR ||
           transfer == JXL_TRANSFER_FUNCTION_SRGB || transfer == JXL_TRANSFER_FUNCTION_PQ ||
           transfer == JXL_TRANSFER_FUNCTION_HLG;
}

bool jxl_from_code_points(const ColourTag *points, int channels, JxlColorEncoding *encoding)
{
    int primaries = points->is_set ? points->bytes[0] : JXL_PRIMARIES_SRGB;
    int transfer = points->is_set ? points->bytes[1] : JXL_TRANSFER_FUNCTION_SRGB;
    *encoding = (JxlColorEncoding){
        .color_space = channels_have_colour(channels) ? JXL_COLOR_SPACE_RGB : JXL_COLOR_SPACE_GRAY,
        .white_point = JXL_WHITE_POINT_D65,
        .primaries = primaries == DISPLAY_P3 ? JXL_PRIMARIES_P3 : (JxlPrimaries)primaries,
        .transfer_function = (JxlTransferFunction)transfer,
        .rendering_intent = JXL_RENDERING_INTENT_RELATIVE,
    };
    return is_named_curve(transfer) && (primaries == JXL_PRIMARIES_SRGB ||
                                        primaries == JXL_PRIMARIES_2100 || primaries == DISPLAY_P3);
}

bool jxl_to_code_points(const JxlColorEncoding *encoding, int *primaries, int *transfer)
{
    bool is_grey = encoding->color_space == JXL_COLOR_SPACE_GRAY;
    JxlPrimaries named = is_grey ? JXL_PRIMARIES_SRGB : encoding->primaries;
    *primaries = named == JXL_PRIMARIES_P3 ? DISPLAY_P3 : (int)named;
    *transfer = (int)encoding->transfer_function;
    return encoding->white_point == JXL_WHITE_POINT_D65 && named != JXL_PRIMARIES_CUSTOM &&
           is_named_curve(*transfer);
}
