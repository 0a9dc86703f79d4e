#include "codec/metadata/colour_space.h"

#include <math.h>
#include <stdio.h>

#include "codec/metadata/icc.h"
#include "codec/metadata/icc_make.h"

enum { POINT_PRIMARIES, POINT_TRANSFER, POINT_MATRIX, POINT_FULL_RANGE };
enum { TRANSFER_SRGB = 13, TRANSFER_PQ = 16, TRANSFER_HLG = 18 };

#define D65 0.3127, 0.3290
#define ILLUMINANT_C 0.310, 0.316
#define SRGB_CURVE 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045, 0
#define BT709_CURVE 1 / 0.45, 1 / 1.099, 0.099 / 1.099, 1 / 4.5, 0.081, 0

/* Both are indexed by the code points of ITU-T H.273. */
static const Chromaticities coded_primaries[] = {
    [1] = {{D65, 0.640, 0.330, 0.300, 0.600, 0.150, 0.060}},
    [4] = {{ILLUMINANT_C, 0.670, 0.330, 0.210, 0.710, 0.140, 0.080}},
    [5] = {{D65, 0.640, 0.330, 0.290, 0.600, 0.150, 0.060}},
    [6] = {{D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
    [7] = {{D65, 0.630, 0.340, 0.310, 0.595, 0.155, 0.070}},
    [8] = {{ILLUMINANT_C, 0.681, 0.319, 0.243, 0.692, 0.145, 0.049}},
    [9] = {{D65, 0.708, 0.292, 0.170, 0.797, 0.131, 0.046}},
    [10] = {{1.0 / 3, 1.0 / 3, 1, 0, 0, 1, 0, 0}},
    [11] = {{0.314, 0.351, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
    [12] = {{D65, 0.680, 0.320, 0.265, 0.690, 0.150, 0.060}},
    [22] = {{D65, 0.630, 0.340, 0.295, 0.605, 0.155, 0.077}},
};
static const ToneCurve coded_curves[] = {
    [1] = {BT709_CURVE},
    [4] = {2.2, .a = 1},
    [5] = {2.8, .a = 1},
    [6] = {BT709_CURVE},
    [7] = {1 / 0.45, 1 / 1.1115, 0.1115 / 1.1115, 1 / 4.0, 0.0912, 0},
    [8] = {1, .a = 1},
    [11] = {BT709_CURVE},
    [12] = {BT709_CURVE},
    [TRANSFER_SRGB] = {SRGB_CURVE},
    [14] = {BT709_CURVE},
    [15] = {BT709_CURVE},
    [17] = {2.6, .a = 1},
};

/* Video's range, in which 16 is black and 235 is white. */
static ToneCurve narrowed(ToneCurve full)
{
    double gain = 255.0 / 219;
    double offset = -16.0 / 219;
    return (ToneCurve){full.gamma,
                       full.a * gain,
                       full.a * offset + full.b,
                       full.c * gain,
                       (full.d - offset) / gain,
                       full.c * offset};
}

/* In cd/m2. HLG is taken as shown with a peak of 1000, as ITU-R BT.2100 has it. */
static double hdr_luminance(double signal, size_t transfer)
{
    if (transfer == TRANSFER_PQ) {
        double power = pow(signal, 1 / 78.84375);
        return 10000 * pow(fmax(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power),
                           1 / 0.1593017578125);
    }
    double scene = signal <= 0.5 ? signal * signal / 3
                                 : (exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
    return 1000 * pow(scene, 1.2);
}

/* Light counts from HDR's reference white. Above the knee it bends, to approach 1 smoothly. */
static void take_tone_map(ColourSpace *space, size_t transfer, bool is_full_range)
{
    const double reference_white = 203;
    const double knee = 0.75;
    space->table_size = ICC_MAX_TABLE;
    for (size_t i = 0; i < ICC_MAX_TABLE; i++) {
        double signal = (double)i / (ICC_MAX_TABLE - 1);
        if (!is_full_range)
            signal = fmin(fmax((255 * signal - 16) / 219, 0), 1);
        double light = hdr_luminance(signal, transfer) / reference_white;
        if (light > knee)
            light = 1 - (1 - knee) * (1 - knee) / (light + 1 - 2 * knee);
        for (size_t channel = 0; channel < 3; channel++)
            space->tables[channel][i] = (uint16_t)lround(light * UINT16_MAX);
    }
}

static bool is_hdr(const Metadata *metadata)
{
    const ColourTag *points = &metadata->colour[COLOUR_CODE_POINTS];
    int transfer = points->bytes[POINT_TRANSFER];
    return points->is_set && (transfer == TRANSFER_PQ || transfer == TRANSFER_HLG);
}

/* False if they say nothing that is known. */
static bool take_code_points(ColourSpace *space, const uint8_t *points)
{
    size_t primaries = points[POINT_PRIMARIES];
    size_t transfer = points[POINT_TRANSFER];
    bool has_primaries =
        primaries < COUNT_OF(coded_primaries) && coded_primaries[primaries].xy[0] > 0;
    bool has_curve = transfer < COUNT_OF(coded_curves) && coded_curves[transfer].gamma > 0;
    if (has_primaries)
        space->chromaticities = coded_primaries[primaries];
    if (has_curve)
        space->curve = coded_curves[transfer];
    if (!points[POINT_FULL_RANGE] && (has_primaries || has_curve))
        space->curve = narrowed(space->curve);
    snprintf(space->name, sizeof space->name, "H.273 primaries %zu, transfer %zu", primaries,
             transfer);
    return has_primaries || has_curve;
}

static void take_chromaticities(ColourSpace *space, Chromaticities stated)
{
    if (chromaticities_are_valid(&stated))
        space->chromaticities = stated;
}

static void take_gamma(ColourSpace *space, double gamma)
{
    if (gamma < 0.1 || gamma > 10)
        return;
    space->curve = (ToneCurve){gamma, .a = 1};
    snprintf(space->name, sizeof space->name, "Gamma %.3g", gamma);
}

static unsigned take_tags(ColourSpace *space, const ColourTag *tags)
{
    const double unit = 100000;
    const ColourTag *gamma = &tags[COLOUR_GAMMA];
    const ColourTag *primaries = &tags[COLOUR_CHROMATICITIES];
    if (gamma->is_set && load_be32(gamma->bytes) > 0)
        take_gamma(space, unit / load_be32(gamma->bytes));
    if (primaries->is_set) {
        Chromaticities stated;
        for (size_t i = 0; i < COUNT_OF(stated.xy); i++)
            stated.xy[i] = load_be32(primaries->bytes + 4 * i) / unit;
        take_chromaticities(space, stated);
    }
    return (unsigned)gamma->is_set << COLOUR_GAMMA | (unsigned)primaries->is_set
                                                         << COLOUR_CHROMATICITIES;
}

/* TIFF has one table or three, each with an entry for every value of a sample. */
static void take_tables(ColourSpace *space, const Exif *exif)
{
    const ExifEntry *entry = exif_find(exif, EXIF_TRANSFER_FUNCTION);
    size_t count = entry && entry->type == EXIF_SHORT ? entry->size / 2 : 0;
    size_t tables = count % 3 == 0 ? 3 : 1;
    size_t each = count / tables;
    if (each < 2 || exif_number(exif, EXIF_TRANSFER_FUNCTION, each - 1) == 0)
        return;
    space->table_size = size_min(each, ICC_MAX_TABLE);
    for (size_t channel = 0; channel < 3; channel++)
        for (size_t i = 0; i < space->table_size; i++)
            space->tables[channel][i] = (uint16_t)exif_number(
                exif, EXIF_TRANSFER_FUNCTION,
                channel % tables * each + i * (each - 1) / (space->table_size - 1));
}

static void take_exif(ColourSpace *space, const Exif *exif)
{
    enum { SPACE_SRGB = 1, SPACE_ADOBE = 2 };
    double flag = exif_number(exif, EXIF_COLOUR_SPACE, 0);
    ByteRange rule = range_until_nul(exif_value(exif, exif_find(exif, EXIF_INTEROP_INDEX)));
    if (flag == SPACE_SRGB)
        return;
    if (flag == SPACE_ADOBE || range_is(rule, "R03")) {
        take_chromaticities(space, (Chromaticities){{D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06}});
        take_gamma(space, 563.0 / 256);
        snprintf(space->name, sizeof space->name, "Compatible with Adobe RGB (1998)");
        return;
    }
    Chromaticities stated = space->chromaticities;
    for (size_t i = 0; i < COUNT_OF(stated.xy); i++) {
        uint32_t tag = i < 2 ? EXIF_WHITE_POINT : EXIF_PRIMARIES;
        if (exif_find(exif, tag))
            stated.xy[i] = exif_number(exif, tag, i < 2 ? i : i - 2);
    }
    take_chromaticities(space, stated);
    take_gamma(space, exif_number(exif, EXIF_GAMMA, 0));
    take_tables(space, exif);
}

/* Programs write a gamma of 2.2 for sRGB, as PNG's standard tells them to. */
static bool means_srgb(const ColourSpace *space, bool is_grey, bool is_exact)
{
    for (size_t i = 0; i < COUNT_OF(space->chromaticities.xy) && !is_grey; i++)
        if (fabs(space->chromaticities.xy[i] - coded_primaries[1].xy[i]) > 0.004)
            return false;
    const ToneCurve *curve = &space->curve;
    return space->table_size == 0 &&
           (curve->d == coded_curves[TRANSFER_SRGB].d ||
            (!is_exact && curve->d == 0 && fabs(curve->gamma - 2.2) < 0.03));
}

bool colour_imply_profile(Metadata *metadata, const Exif *exif, bool is_grey, Error *error)
{
    const ColourTag *tags = metadata->colour;
    ColourSpace space = {"Calibrated RGB", coded_primaries[1], .curve = {SRGB_CURVE}};
    const ColourTag *points = &tags[COLOUR_CODE_POINTS];
    bool is_coded = points->is_set && take_code_points(&space, points->bytes);
    if (is_hdr(metadata)) {
        take_tone_map(&space, points->bytes[POINT_TRANSFER], points->bytes[POINT_FULL_RANGE]);
        is_coded = true;
    }
    if (!is_coded && (metadata->profile.size > 0 || tags[COLOUR_SRGB].is_set))
        return true;
    unsigned stated_by = is_coded ? 1U << COLOUR_CODE_POINTS : take_tags(&space, tags);
    if (!stated_by)
        take_exif(&space, exif);
    if (metadata->profile.size == 0 && means_srgb(&space, is_grey, is_coded))
        return true;
    metadata->implied_by = stated_by;
    return icc_make(&metadata->implied_profile, &space, is_grey, error);
}

bool colour_tags_suffice(const Metadata *metadata, const Format *format)
{
    unsigned needed = metadata->implied_by;
    return needed && (needed & format->colour_tags) == needed;
}

bool colour_fits(const Metadata *metadata, const Format *format, int channels)
{
    return colour_tags_suffice(metadata, format) ||
           (!is_hdr(metadata) &&
            icc_suits(colour_profile(metadata), format->max_profile, channels));
}
