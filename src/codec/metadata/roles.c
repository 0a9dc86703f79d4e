#include "codec/metadata/roles.h"

#include <ctype.h>
#include <strings.h>

#include "codec/loss.h"
#include "codec/metadata/exif.h"
#include "codec/metadata/iptc.h"

typedef struct RoleRange {
    uint32_t first, last;
    Role role;
} RoleRange;

static Role find_role(const RoleRange *ranges, size_t count, uint32_t id)
{
    for (size_t i = 0; i < count; i++)
        if (id >= ranges[i].first && id <= ranges[i].last)
            return ranges[i].role;
    return ROLE_PLAIN;
}

/* ImageJ, OME and tifffile read a file by the shape that its description states. */
static Role role_of_description(ByteRange text)
{
    static const char shape[] = "{\"shape\":";
    if (bytes_start_with(text.bytes, text.size, shape, sizeof shape - 1))
        return range_contains(range_after(text, sizeof shape), "\"") ? ROLE_STACK : ROLE_STALE;
    return bytes_start_with(text.bytes, text.size, "ImageJ=", 7) || range_contains(text, "<OME ")
               ? ROLE_STACK
               : ROLE_PLAIN;
}

#define ONE(id, role)                                                                              \
    {                                                                                              \
        id, id, role                                                                               \
    }

Role role_of_exif_tag(uint32_t tag, ByteRange value)
{
    static const RoleRange ranges[] = {
        ONE(EXIF_WIDTH, ROLE_WIDTH),
        ONE(EXIF_HEIGHT, ROLE_HEIGHT),
        ONE(0xa002, ROLE_WIDTH),
        ONE(0xa003, ROLE_HEIGHT),
        ONE(EXIF_IN_INTEROP + 0x1001, ROLE_WIDTH),
        ONE(EXIF_IN_INTEROP + 0x1002, ROLE_HEIGHT),
        ONE(EXIF_ORIENTATION, ROLE_ORIENTATION),
        ONE(EXIF_X_RESOLUTION, ROLE_X_DENSITY),
        ONE(EXIF_Y_RESOLUTION, ROLE_Y_DENSITY),
        ONE(EXIF_RESOLUTION_UNIT, ROLE_DENSITY_UNIT),
        ONE(EXIF_COLOUR_SPACE, ROLE_COLOUR_SPACE),
        ONE(EXIF_TRANSFER_FUNCTION, ROLE_OF_COLOUR),
        {EXIF_WHITE_POINT, EXIF_PRIMARIES, ROLE_OF_COLOUR},
        ONE(EXIF_GAMMA, ROLE_OF_COLOUR),
        ONE(EXIF_INTEROP_INDEX, ROLE_OF_COLOUR),
        ONE(EXIF_ARTIST, ROLE_RIGHTS),
        ONE(EXIF_COPYRIGHT, ROLE_RIGHTS),
        ONE(0x9c9d, ROLE_RIGHTS), /* Windows's author */
        ONE(0xa437, ROLE_RIGHTS), /* photographer */
        ONE(EXIF_SUBJECT_AREA, ROLE_OF_FRAME),
        ONE(EXIF_SUBJECT_LOCATION, ROLE_OF_FRAME),
        /* These three are carried as blocks of their own. */
        ONE(EXIF_XMP, ROLE_STALE),
        ONE(EXIF_IPTC, ROLE_STALE),
        ONE(EXIF_PHOTOSHOP, ROLE_STALE),
        {EXIF_IN_GPS, EXIF_IN_INTEROP - 1, ROLE_POSITION},
        ONE(33550, ROLE_GEOREFERENCE),
        {33920, 33922, ROLE_GEOREFERENCE},
        ONE(34264, ROLE_GEOREFERENCE),
        {34735, 34737, ROLE_GEOREFERENCE},
        ONE(50844, ROLE_GEOREFERENCE),
        ONE(EXIF_MAKER_NOTE, ROLE_OPAQUE),
        {0xa500, 0xffff, ROLE_OPAQUE}, /* private tags */
    };
    return tag == EXIF_DESCRIPTION ? role_of_description(value)
                                   : find_role(ranges, COUNT_OF(ranges), tag);
}

Role role_of_dataset(uint32_t id)
{
    static const RoleRange ranges[] = {
        ONE(IPTC_ID(2, 80), ROLE_RIGHTS),                /* author */
        ONE(IPTC_ID(2, 85), ROLE_RIGHTS),                /* author's title */
        ONE(IPTC_ID(2, 110), ROLE_RIGHTS),               /* credit */
        {IPTC_ID(2, 115), IPTC_ID(2, 118), ROLE_RIGHTS}, /* source, copyright, contact */
        ONE(IPTC_ID(2, 131), ROLE_OF_FRAME),             /* portrait or landscape */
        ONE(IPTC_ID(2, 125), ROLE_STALE),                /* the caption as a picture */
        {IPTC_ID(2, 200), IPTC_ID(2, 202), ROLE_STALE},  /* preview */
        {IPTC_ID(3, 0), IPTC_ID(9, 255), ROLE_STALE},    /* how the pixels are stored */
    };
    return find_role(ranges, COUNT_OF(ranges), id);
}

/* In any letter case. A pattern may start with "*:" for any prefix, and may end with "*". */
static bool matches(const char *pattern, const char *name)
{
    if (pattern[0] == '*') {
        pattern += 2;
        name = strrchr(name, ':') ? strrchr(name, ':') + 1 : name;
    }
    size_t length = strcspn(pattern, "*");
    return strncasecmp(pattern, name, length) == 0 && (pattern[length] || !name[length]);
}

Role role_of_name(const char *name)
{
    static const struct {
        Role role;
        const char *patterns[20];
    } rows[] = {
        {ROLE_PICTURE, {"GImage:Data", "GDepth:Data", "*:RelitInputImageData"}},
        {ROLE_STALE,
         {"*:Thumbnail*",
          "exif:thumbnail:*",
          "*:PageInfo",
          "xmpGImg:*",
          "*:HasExtendedXMP",
          "hdrgm:*",
          "HDRGainMap:*",
          "apdi:*",
          "Container:*",
          "GContainer:*",
          "Device:*",
          "*:MicroVideo*",
          "*:MotionPhoto*",
          "GImage:*",
          "GDepth:*",
          "tiff:BitsPerSample",
          "tiff:Compression",
          "tiff:PhotometricInterpretation",
          "tiff:SamplesPerPixel",
          "tiff:YCbCrSubSampling"}},
        {ROLE_ORIENTATION, {"tiff:Orientation", "exif:Orientation"}},
        {ROLE_WIDTH,
         {"*:PixelXDimension", "tiff:ImageWidth", "exif:ImageWidth", "exif:ExifImageWidth"}},
        {ROLE_HEIGHT,
         {"*:PixelYDimension", "tiff:ImageLength", "tiff:ImageHeight", "exif:ImageLength",
          "exif:ExifImageLength"}},
        {ROLE_X_DENSITY, {"*:XResolution"}},
        {ROLE_Y_DENSITY, {"*:YResolution"}},
        {ROLE_DENSITY_UNIT, {"*:ResolutionUnit"}},
        {ROLE_COLOUR_SPACE, {"exif:ColorSpace"}},
        {ROLE_OF_COLOUR,
         {"photoshop:ICCProfile", "photoshop:ColorMode", "*:WhitePoint", "*:PrimaryChromaticities",
          "*:TransferFunction", "exif:Gamma", "exifEX:Gamma", "*:InteroperabilityIndex"}},
        {ROLE_OF_FRAME, {"mwg-rs:Area", "MPReg:Rectangle"}},
        {ROLE_OF_PIXELS, {"exif:SubjectArea", "exif:SubjectLocation"}},
        {ROLE_RIGHTS,
         {"dc:creator", "dc:rights", "xmpRights:*", "plus:*", "cc:*", "photoshop:Credit",
          "photoshop:Source", "photoshop:AuthorsPosition", "*:CreatorContactInfo", "*:Artist",
          "*:Author", "*:Copyright*", "*:License"}},
        {ROLE_OPAQUE,
         {"*:MakerNote*", "*:HdrPlusMakernote", "*:hdrp_makernote", "*:shot_log_data"}},
    };
    static const char *const of_position[] = {"gps", "latitude", "longitude", "longtitude",
                                              "altitude"};
    for (size_t i = 0; i < COUNT_OF(of_position); i++)
        if (strcasestr(name, of_position[i]))
            return ROLE_POSITION;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        for (size_t j = 0; j < COUNT_OF(rows[i].patterns) && rows[i].patterns[j]; j++)
            if (matches(rows[i].patterns[j], name))
                return rows[i].role;
    return ROLE_PLAIN;
}

/* A '0' in `word` stands for any digit. NULs are skipped, which lets it find UTF-16 too. */
static bool mentions(ByteRange text, const char *word)
{
    for (size_t start = 0; start < text.size; start++) {
        const char *letter = word;
        for (size_t at = start; *letter && at < text.size; at++) {
            int byte = isdigit(text.bytes[at]) ? '0' : tolower(text.bytes[at]);
            if (byte == (uint8_t)*letter)
                letter++;
            else if (byte != 0 || at == start)
                break;
        }
        if (!*letter)
            return true;
    }
    return false;
}

/* Free text counts as a position if it has a word for one, and a number that could be degrees. */
static bool tells_position(const MetadataItem *item)
{
    static const char *const words[] = {
        "gps", "latitude", "longitude", "location", "position", "coord",
        "geo", "lat=",     "lat:",      "lat\"",    "lat "};
    static const char *const numbers[] = {"0.00", "0,00", "0/0", "0 deg", "0\xb0", "0\xc2\xb0"};
    bool has_word = false;
    bool has_number = false;
    for (size_t i = 0; i < COUNT_OF(numbers) && !has_number; i++)
        has_number = mentions(item->value, numbers[i]);
    for (size_t i = 0; i < COUNT_OF(words) && has_number && !has_word; i++)
        has_word = mentions(item->value, words[i]) ||
                   (item->name && mentions(range_of_text(item->name), words[i]));
    return has_word;
}

static bool is_asked_for(const RoleSelection *selection, const MetadataItem *item)
{
    bool has_block = item->is_within_kept || (selection->kept & item->block);
    bool has_position = selection->kept & METADATA_GPS;
    Role role = item->role;
    if (selection->removed & item->block)
        return false;
    if (role == ROLE_POSITION || role == ROLE_GEOREFERENCE)
        return has_position;
    if (role == ROLE_OPAQUE)
        return has_block && has_position;
    if (role == ROLE_RIGHTS)
        return (selection->kept & METADATA_COPYRIGHT) ||
               (has_block && !(selection->removed & METADATA_COPYRIGHT));
    if (role >= ROLE_X_DENSITY)
        return has_block && !(selection->removed & METADATA_DENSITY);
    return has_block && (has_position || role != ROLE_PLAIN || !tells_position(item));
}

static bool lose(RoleSelection *selection, Loss loss)
{
    selection->losses |= loss;
    return false;
}

bool selection_keeps(RoleSelection *selection, const MetadataItem *item)
{
    const Framing *framing = &selection->framing;
    bool is_in_place = !framing->is_moved && framing->scale_x == 1 && framing->scale_y == 1;
    if (!is_asked_for(selection, item))
        return false;
    switch (item->role) {
    case ROLE_STALE:
        return false;
    case ROLE_PICTURE:
        return lose(selection, LOSS_PICTURES);
    case ROLE_STACK:
        return lose(selection, LOSS_STACK);
    case ROLE_GEOREFERENCE:
        return is_in_place || lose(selection, LOSS_GEOREFERENCE);
    case ROLE_PATH:
        return !framing->is_moved || lose(selection, LOSS_PATHS);
    case ROLE_OF_COLOUR:
        return !selection->is_converted;
    case ROLE_OF_FRAME:
        return !framing->is_moved;
    case ROLE_OF_PIXELS:
        return is_in_place;
    default:
        return true;
    }
}

double selection_number(const RoleSelection *selection, Role role)
{
    enum { SPACE_SRGB = 1 };
    switch (role) {
    case ROLE_COLOUR_SPACE:
        return selection->is_converted ? SPACE_SRGB : 0;
    case ROLE_ORIENTATION:
        return selection->orientation;
    case ROLE_WIDTH:
        return (double)selection->shape.width;
    case ROLE_HEIGHT:
        return (double)selection->shape.height;
    case ROLE_X_DENSITY:
        return selection->density.x;
    case ROLE_Y_DENSITY:
        return selection->density.y;
    case ROLE_DENSITY_UNIT:
        return selection->density.x > 0 ? selection->density.unit + 1 : 0;
    default:
        return 0;
    }
}
