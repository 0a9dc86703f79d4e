#include "codec/metadata/icc.h"

#include <math.h>

enum { HEADER_SIZE = 128, TAG_ENTRY_SIZE = 12, TAG_DATA = 12 };

typedef struct IccTag {
    const uint8_t *bytes;
    size_t size; /* 0 if absent, else at least TAG_DATA */
} IccTag;

IccSpace icc_space(const Buffer *profile)
{
    const uint8_t *bytes = profile->bytes;
    if (profile->size < HEADER_SIZE + 4 || memcmp(bytes + 36, "acsp", 4) != 0 ||
        load_be32(bytes) > profile->size)
        return ICC_UNUSABLE;
    if (memcmp(bytes + 16, "GRAY", 4) == 0)
        return ICC_GREY;
    if (memcmp(bytes + 16, "RGB ", 4) == 0)
        return ICC_RGB;
    return memcmp(bytes + 16, "CMYK", 4) == 0 ? ICC_CMYK : ICC_UNUSABLE;
}

bool icc_suits(const Buffer *profile, size_t max_size, int channels)
{
    return profile->size == 0 ||
           (profile->size <= max_size && icc_space(profile) == icc_space_of(channels));
}

static IccTag find_tag(const Buffer *profile, const char *signature)
{
    if (icc_space(profile) == ICC_UNUSABLE)
        return (IccTag){0};
    size_t room = (profile->size - HEADER_SIZE - 4) / TAG_ENTRY_SIZE;
    size_t count = size_min(load_be32(profile->bytes + HEADER_SIZE), room);
    for (size_t i = 0; i < count; i++) {
        const uint8_t *entry = profile->bytes + HEADER_SIZE + 4 + i * TAG_ENTRY_SIZE;
        size_t offset = load_be32(entry + 4);
        size_t size = load_be32(entry + 8);
        if (memcmp(entry, signature, 4) == 0 && size >= TAG_DATA && offset <= profile->size &&
            size <= profile->size - offset)
            return (IccTag){profile->bytes + offset, size};
    }
    return (IccTag){0};
}

static bool has_type(IccTag tag, const char *type, size_t least_size)
{
    return tag.size >= least_size && bytes_start_with(tag.bytes, tag.size, type, 4);
}

/* Characters are `width` bytes each: Latin-1 or UTF-16. */
static void copy_text(char *name, size_t size, const uint8_t *text, size_t count, size_t width)
{
    char *out = name;
    for (size_t i = 0; i < count && (size_t)(out - name) + 4 <= size; i++) {
        uint32_t code = width == 2 ? load_be16(text + 2 * i) : text[i];
        if (code == 0)
            break;
        if (code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0xd800 && code < 0xe000))
            code = '?';
        if (code >= 0x800) {
            *out++ = (char)(0xe0 | code >> 12);
            *out++ = (char)(0x80 | (code >> 6 & 0x3f));
        } else if (code >= 0x80) {
            *out++ = (char)(0xc0 | code >> 6);
        }
        *out++ = (char)(code < 0x80 ? code : 0x80 | (code & 0x3f));
    }
    *out = '\0';
}

void icc_name(const Buffer *profile, char *name, size_t size)
{
    name[0] = '\0';
    IccTag tag = find_tag(profile, "desc");
    if (has_type(tag, "desc", TAG_DATA)) {
        size_t count = size_min(load_be32(tag.bytes + 8), tag.size - TAG_DATA);
        copy_text(name, size, tag.bytes + TAG_DATA, count, 1);
    } else if (has_type(tag, "mluc", 28)) {
        size_t offset = size_min(load_be32(tag.bytes + 24), tag.size);
        size_t length = size_min(load_be32(tag.bytes + 20), tag.size - offset);
        copy_text(name, size, tag.bytes + offset, length / 2, 2);
    }
}

static bool numbers_match(const uint8_t *fixed, const double *expected, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (fabs((int32_t)load_be32(fixed + 4 * i) / 65536.0 - expected[i]) > 0.0006)
            return false;
    return true;
}

static bool curve_is_srgb(IccTag tag)
{
    static const double parameters[] = {2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045};
    if (has_type(tag, "para", TAG_DATA + 4 * COUNT_OF(parameters)))
        return load_be16(tag.bytes + 8) == 3 &&
               numbers_match(tag.bytes + TAG_DATA, parameters, COUNT_OF(parameters));
    size_t count = has_type(tag, "curv", TAG_DATA) ? load_be32(tag.bytes + 8) : 0;
    if (count < 16 || count > (tag.size - TAG_DATA) / 2)
        return false;
    for (size_t i = 0; i < count; i += count / 16) {
        double x = (double)i / (double)(count - 1);
        double light = x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
        if (fabs(load_be16(tag.bytes + TAG_DATA + 2 * i) / 65535.0 - light) > 0.0006)
            return false;
    }
    return true;
}

bool icc_is_srgb(const Buffer *profile)
{
    static const struct {
        const char *primary, *curve;
        double xyz[3];
    } channels[] = {
        {"rXYZ", "rTRC", {0.4361, 0.2225, 0.0139}},
        {"gXYZ", "gTRC", {0.3851, 0.7169, 0.0971}},
        {"bXYZ", "bTRC", {0.1431, 0.0606, 0.7141}},
    };
    /* Look-up tables take precedence over primaries and curves. */
    if (find_tag(profile, "A2B0").size || find_tag(profile, "A2B1").size)
        return false;
    if (icc_space(profile) == ICC_GREY)
        return curve_is_srgb(find_tag(profile, "kTRC"));
    for (size_t i = 0; i < COUNT_OF(channels); i++) {
        IccTag primary = find_tag(profile, channels[i].primary);
        if (!has_type(primary, "XYZ ", 20) ||
            !numbers_match(primary.bytes + 8, channels[i].xyz, 3) ||
            !curve_is_srgb(find_tag(profile, channels[i].curve)))
            return false;
    }
    return icc_space(profile) == ICC_RGB;
}
