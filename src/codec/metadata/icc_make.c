#include "codec/metadata/icc_make.h"

#include <math.h>

enum { HEADER_SIZE = 128, TAG_ENTRY_SIZE = 12 };

typedef struct Vector3 {
    double at[3];
} Vector3;

typedef struct Matrix3 {
    Vector3 columns[3];
} Matrix3;

static const Vector3 d50 = {{0.9642, 1, 0.8249}};
static const Matrix3 bradford = {
    {{{0.8951, -0.7502, 0.0389}}, {{0.2664, 1.7135, -0.0685}}, {{-0.1614, 0.0367, 1.0296}}}};

static Vector3 multiply(const Matrix3 *matrix, Vector3 vector)
{
    Vector3 product = {{0}};
    for (int row = 0; row < 3; row++)
        for (int column = 0; column < 3; column++)
            product.at[row] += matrix->columns[column].at[row] * vector.at[column];
    return product;
}

static double determinant(const Matrix3 *matrix)
{
    const double *a = matrix->columns[0].at;
    const double *b = matrix->columns[1].at;
    const double *c = matrix->columns[2].at;
    return a[0] * (b[1] * c[2] - b[2] * c[1]) - a[1] * (b[0] * c[2] - b[2] * c[0]) +
           a[2] * (b[0] * c[1] - b[1] * c[0]);
}

/* By Cramer's rule. */
static Vector3 solve(const Matrix3 *matrix, Vector3 product)
{
    Vector3 solution;
    for (int i = 0; i < 3; i++) {
        Matrix3 changed = *matrix;
        changed.columns[i] = product;
        solution.at[i] = determinant(&changed) / determinant(matrix);
    }
    return solution;
}

static Vector3 xyz_of(const double *xy, double scale)
{
    return (Vector3){{xy[0] * scale, xy[1] * scale, (1 - xy[0] - xy[1]) * scale}};
}

static Vector3 white_of(const Chromaticities *chromaticities)
{
    return xyz_of(chromaticities->xy, 1 / chromaticities->xy[1]);
}

/* How much of each primary makes white. */
static Vector3 shares_of_white(const Chromaticities *chromaticities)
{
    const double *xy = chromaticities->xy;
    Matrix3 primaries = {{xyz_of(xy + 2, 1), xyz_of(xy + 4, 1), xyz_of(xy + 6, 1)}};
    return solve(&primaries, white_of(chromaticities));
}

bool chromaticities_are_valid(const Chromaticities *chromaticities)
{
    for (size_t i = 0; i < COUNT_OF(chromaticities->xy); i++)
        if (chromaticities->xy[i] > 1 || chromaticities->xy[i] < (i < 2 ? 0.1 : 0))
            return false;
    Vector3 shares = shares_of_white(chromaticities);
    Vector3 cones = multiply(&bradford, white_of(chromaticities));
    for (int i = 0; i < 3; i++)
        if (!(shares.at[i] > 0.001 && shares.at[i] < 100 && cones.at[i] > 0.01))
            return false;
    return true;
}

/* As it looks under D50, by Bradford's transform. */
static Vector3 adapt(Vector3 colour, Vector3 white)
{
    Vector3 cones = multiply(&bradford, colour);
    for (int i = 0; i < 3; i++)
        cones.at[i] *= multiply(&bradford, d50).at[i] / multiply(&bradford, white).at[i];
    return solve(&bradford, cones);
}

typedef struct IccWriter {
    uint8_t bytes[1024 + 3 * 2 * ICC_MAX_TABLE];
    size_t size, tags;
} IccWriter;

static void put(IccWriter *self, uint32_t value, size_t size)
{
    ASSERT(self->size + size <= sizeof self->bytes);
    (size == 2 ? store_be16 : store_be32)(self->bytes + self->size, value);
    self->size += size;
}

static void put_word(IccWriter *self, const char *word)
{
    put(self, load_be32((const uint8_t *)word), 4);
}

static void put_numbers(IccWriter *self, const double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        put(self, (uint32_t)llround(numbers[i] * 65536), 4);
}

static size_t begin_tag(IccWriter *self, const char *type)
{
    put_word(self, type);
    put(self, 0, 4);
    return self->size - 8;
}

static void end_tag(IccWriter *self, const char *signature, size_t start)
{
    uint8_t *entry = self->bytes + HEADER_SIZE + 4 + self->tags++ * TAG_ENTRY_SIZE;
    memcpy(entry, signature, 4);
    store_be32(entry + 4, (uint32_t)start);
    store_be32(entry + 8, (uint32_t)(self->size - start));
    self->size = size_round_up(self->size, 4);
}

static void put_text(IccWriter *self, const char *signature, const char *text)
{
    size_t start = begin_tag(self, "mluc");
    put(self, 1, 4); /* one record, of 12 bytes */
    put(self, 12, 4);
    put_word(self, "enUS");
    put(self, 2 * (uint32_t)strlen(text), 4);
    put(self, (uint32_t)(self->size + 4 - start), 4);
    for (; *text; text++)
        put(self, (uint8_t)*text, 2);
    end_tag(self, signature, start);
}

static void put_colour(IccWriter *self, const char *signature, Vector3 colour)
{
    size_t start = begin_tag(self, "XYZ ");
    put_numbers(self, colour.at, 3);
    end_tag(self, signature, start);
}

static void put_curve(IccWriter *self, const char *signature, const ColourSpace *space, int channel)
{
    const ToneCurve *curve = &space->curve;
    size_t start = begin_tag(self, space->table_size ? "curv" : "para");
    if (space->table_size) {
        put(self, (uint32_t)space->table_size, 4);
        for (size_t i = 0; i < space->table_size; i++)
            put(self, space->tables[channel][i], 2);
    } else {
        /* ICC's functions 0, 3 and 4 take the first 1, 5 and 7 of these. */
        double numbers[] = {curve->gamma, curve->a, curve->b, curve->c, curve->d, 0, curve->f};
        uint32_t function = curve->f != 0 ? 4 : curve->d != 0 ? 3 : 0;
        put(self, function << 16, 4);
        put_numbers(self, numbers, function ? 2 * function - 1 : 1);
    }
    end_tag(self, signature, start);
}

static void put_adaptation(IccWriter *self, Vector3 white)
{
    size_t start = begin_tag(self, "sf32");
    for (int i = 0; i < 9; i++) {
        Vector3 axis = {{i % 3 == 0, i % 3 == 1, i % 3 == 2}};
        Vector3 column = adapt(axis, white);
        put_numbers(self, &column.at[i / 3], 1);
    }
    end_tag(self, "chad", start);
}

static void put_header(IccWriter *self, bool is_grey)
{
    enum { VERSION = 8, ILLUMINANT = 68 };
    size_t size = self->size;
    self->size = 0;
    put(self, (uint32_t)size, 4);
    self->size = VERSION;
    put(self, 0x04300000, 4);
    put_word(self, "mntr");
    put_word(self, is_grey ? "GRAY" : "RGB ");
    put_word(self, "XYZ ");
    /* A fixed date, so that one command gives one file. */
    static const uint16_t date[] = {2000, 1, 1, 0, 0, 0};
    for (size_t i = 0; i < COUNT_OF(date); i++)
        put(self, date[i], 2);
    put_word(self, "acsp");
    self->size = ILLUMINANT;
    put_numbers(self, d50.at, 3);
    self->size = HEADER_SIZE;
    put(self, (uint32_t)self->tags, 4);
    self->size = size;
}

bool icc_make(Buffer *profile, const ColourSpace *space, bool is_grey, Error *error)
{
    size_t tags = is_grey ? 4 : 10;
    IccWriter self = {.size = HEADER_SIZE + 4 + tags * TAG_ENTRY_SIZE};
    put_text(&self, "desc", space->name);
    put_text(&self, "cprt", "Public domain");
    put_colour(&self, "wtpt", d50);
    if (is_grey) {
        put_curve(&self, "kTRC", space, 0);
    } else {
        Vector3 white = white_of(&space->chromaticities);
        Vector3 shares = shares_of_white(&space->chromaticities);
        put_adaptation(&self, white);
        for (int i = 0; i < 3; i++) {
            Vector3 primary = xyz_of(space->chromaticities.xy + 2 + 2 * i, shares.at[i]);
            put_colour(&self, &"rXYZgXYZbXYZ"[4 * i], adapt(primary, white));
            put_curve(&self, &"rTRCgTRCbTRC"[4 * i], space, i);
        }
    }
    ASSERT(self.tags == tags);
    put_header(&self, is_grey);
    return bytes_append(profile, self.bytes, self.size, error);
}
