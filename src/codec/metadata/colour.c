#include "codec/metadata/colour.h"

#include "codec/config.h"
#include "codec/library.h"
#include "codec/metadata/icc.h"

static uint32_t lighten(uint32_t ink, uint32_t black, uint32_t white)
{
    return ((white - ink) * (white - black) + white / 2) / white;
}

void cmyk_to_rgb(const uint8_t *from, uint8_t *to, const Shape *shape)
{
    size_t channels = (size_t)shape->channels;
    size_t sample = sample_bytes(shape->type);
    for (size_t x = 0; x < shape->width; x++) {
        if (shape->type == SAMPLE_U8) {
            for (size_t c = 0; c < 3; c++)
                to[c] = (uint8_t)lighten(from[c], from[3], UINT8_MAX);
        } else {
            uint16_t pixel[4];
            memcpy(pixel, from, sizeof pixel);
            for (size_t c = 0; c < 3; c++)
                pixel[c] = (uint16_t)lighten(pixel[c], pixel[3], UINT16_MAX);
            memcpy(to, pixel, 3 * sizeof pixel[0]);
        }
        if (channels == 4)
            memcpy(to + 3 * sample, from + 4 * sample, sample);
        from += (channels + 1) * sample;
        to += channels * sample;
    }
}

typedef struct TransformShare {
    Work work;
    const Transform *transform;
    const Image *image;
    size_t first_row, step;
} TransformShare;

static void transform_share(Work *work)
{
    const TransformShare *share = (TransformShare *)work;
    const Image *image = share->image;
    for (size_t y = share->first_row; y < image->shape.height; y += share->step)
        transform_row(share->transform, image_row(image, y), image_row(image, y),
                      image->shape.width);
}

void transform_image(const Transform *transform, const Image *image, Pool *pool)
{
    enum { MAX_SHARES = 16, SHARE_BYTES = 32 * 1024 };
    TransformShare shares[MAX_SHARES];
    size_t count = size_min(size_min(pool_threads(pool), MAX_SHARES),
                            size_divide_up(shape_bytes(&image->shape), SHARE_BYTES));
    Pool *helpers = count > 1 ? pool : NULL;
    for (size_t i = 0; i < count; i++) {
        shares[i] = (TransformShare){{.run = transform_share}, transform, image, i, count};
        pool_submit(helpers, &shares[i].work);
    }
    for (size_t i = 0; i < count; i++)
        pool_wait(helpers, &shares[i].work);
}

#ifdef LCMS2_BUILT

#include <lcms2.h>

#define LCMS_FUNCTIONS(X, api)                                                                     \
    X(api, cmsOpenProfileFromMem)                                                                  \
    X(api, cmsCreate_sRGBProfile)                                                                  \
    X(api, cmsCreateGrayProfile)                                                                   \
    X(api, cmsBuildParametricToneCurve)                                                            \
    X(api, cmsFreeToneCurve)                                                                       \
    X(api, cmsD50_xyY)                                                                             \
    X(api, cmsCloseProfile)                                                                        \
    X(api, cmsCreateTransform)                                                                     \
    X(api, cmsDoTransform)                                                                         \
    X(api, cmsDeleteTransform)
DEFINE_LIBRARY(lcms, "liblcms2.so.2", LCMS_FUNCTIONS);

bool transform_is_available(Error *error)
{
    return library_load(&lcms_library, error);
}

static cmsHPROFILE create_srgb_grey(void)
{
    static const double srgb_curve[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    cmsToneCurve *curve = lcms.cmsBuildParametricToneCurve(NULL, 4, srgb_curve);
    if (!curve)
        return NULL;
    cmsHPROFILE profile = lcms.cmsCreateGrayProfile(lcms.cmsD50_xyY(), curve);
    lcms.cmsFreeToneCurve(curve);
    return profile;
}

static cmsUInt32Number pixel_format(IccSpace space, const Shape *shape)
{
    static const cmsUInt32Number layouts[] = {
        [ICC_GREY] = COLORSPACE_SH(PT_GRAY) | CHANNELS_SH(1),
        [ICC_RGB] = COLORSPACE_SH(PT_RGB) | CHANNELS_SH(3),
        [ICC_CMYK] = COLORSPACE_SH(PT_CMYK) | CHANNELS_SH(4),
    };
    return layouts[space] | EXTRA_SH(channels_have_alpha(shape->channels)) |
           BYTES_SH((cmsUInt32Number)sample_bytes(shape->type)) |
           FLOAT_SH(shape->type == SAMPLE_F32);
}

static Transform *create(const Buffer *profile, const Shape *shape, bool from_srgb)
{
    IccSpace from = icc_space(profile);
    IccSpace to = from == ICC_GREY ? ICC_GREY : ICC_RGB;
    cmsUInt32Number flags = cmsFLAGS_BLACKPOINTCOMPENSATION;
    if (channels_have_alpha(shape->channels))
        flags |= cmsFLAGS_COPY_ALPHA;
    /* The coarse table that lcms2 would build errs by several 8-bit levels in the shadows. */
    if (from == ICC_GREY || (from == ICC_RGB && shape->type != SAMPLE_U8))
        flags |= cmsFLAGS_NOOPTIMIZE;

    cmsHPROFILE own = lcms.cmsOpenProfileFromMem(profile->bytes, (cmsUInt32Number)profile->size);
    cmsHPROFILE srgb = to == ICC_GREY ? create_srgb_grey() : lcms.cmsCreate_sRGBProfile();
    cmsHTRANSFORM transform = NULL;
    if (own && srgb)
        transform = lcms.cmsCreateTransform(from_srgb ? srgb : own, pixel_format(from, shape),
                                            from_srgb ? own : srgb, pixel_format(to, shape),
                                            INTENT_RELATIVE_COLORIMETRIC, flags);
    if (own)
        lcms.cmsCloseProfile(own);
    if (srgb)
        lcms.cmsCloseProfile(srgb);
    return transform;
}

void transform_row(const Transform *transform, const uint8_t *from, uint8_t *to, size_t width)
{
    lcms.cmsDoTransform((cmsHTRANSFORM)transform, from, to, (cmsUInt32Number)width);
}

void transform_destroy(Transform *transform)
{
    if (transform)
        lcms.cmsDeleteTransform(transform);
}

#else

bool transform_is_available(Error *error)
{
    return FAIL(error, "converting from a colour profile needs lcms2, which this build lacks");
}

static Transform *create(const Buffer *profile, const Shape *shape, bool from_srgb)
{
    return NULL;
}

void transform_row(const Transform *transform, const uint8_t *from, uint8_t *to, size_t width)
{
}

void transform_destroy(Transform *transform)
{
}

#endif

Transform *transform_create(const Buffer *profile, const Shape *shape)
{
    return create(profile, shape, false);
}

Transform *transform_create_inverse(const Buffer *profile, const Shape *shape)
{
    return create(profile, shape, true);
}
