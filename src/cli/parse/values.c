#include "cli/parse/values.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/parse/number.h"

static bool skip(const char **text, const char *one_of)
{
    if (**text == '\0' || !strchr(one_of, **text))
        return false;
    ++*text;
    return true;
}

static bool check_side(size_t side, Error *error)
{
    if (side == 0)
        return FAIL(error, "expected sides of at least 1");
    if (side > MAX_SIDE)
        return FAIL(error, "a side is over the limit of %zu", MAX_SIDE);
    return true;
}

/* Names our spelling for ImageMagick's suffixes. */
static bool refuse_size(const char *text, Error *error)
{
    size_t length = strcspn(text, "!^><@");
    int shown = (int)size_min(length, 32);
    switch (length > 0 ? text[length] : '\0') {
    case '!':
        return FAIL(error, "sizes are exact already; use -r %.*s", shown, text);
    case '^':
        return FAIL(error, "use -r %.*s -m outside, or -m cover to crop as well", shown, text);
    case '>':
        return FAIL(error, "use -r %.*s -m fit --no-upscale", shown, text);
    case '<':
        return FAIL(error, "no mode only enlarges; use -r %.*s -m fit", shown, text);
    case '@':
        return FAIL(error, "a size cannot be an area; use -r WxH -m fit, or -r N%%");
    default:
        return FAIL(error, "expected WxH, Wx, xH or N%%");
    }
}

static bool check_percent(double percent, Error *error)
{
    if (percent <= 0)
        return FAIL(error, "expected more than 0%%");
    if (percent > 100 * (double)MAX_SIDE)
        return FAIL(error, "every side would be over the limit of %zu", MAX_SIDE);
    return true;
}

static bool parse_size(const char *text, Size *size, Error *error)
{
    *size = (Size){.text = text};
    const char *rest = text;
    double percent = 0;
    if (scan_real(&rest, &percent) && strcmp(rest, "%") == 0) {
        size->percent = percent;
        return check_percent(percent, error);
    }

    rest = text;
    bool has_width = scan_whole(&rest, &size->width);
    if (has_width && *rest == '\0')
        return FAIL(error, "use %.9sx for a width, x%.9s for a height, %.9sx%.9s or %.9s%%", text,
                    text, text, text, text);
    if (!skip(&rest, "xX"))
        return refuse_size(text, error);
    bool has_height = scan_whole(&rest, &size->height);
    if (*rest != '\0' || (!has_width && !has_height))
        return refuse_size(text, error);
    return (!has_width || check_side(size->width, error)) &&
           (!has_height || check_side(size->height, error));
}

bool parse_sizes(const char *text, Resize *resize, Error *error)
{
    size_t length = strlen(text);
    size_t count = 1;
    for (size_t i = 0; i < length; i++)
        count += text[i] == ',';
    Size *sizes = malloc(count * sizeof *sizes + length + 1);
    if (!sizes)
        return FAIL_MEMORY(error);

    char *rest = memcpy(sizes + count, text, length + 1);
    for (size_t i = 0; i < count; i++) {
        if (!parse_size(strsep(&rest, ","), &sizes[i], error)) {
            free(sizes);
            return false;
        }
    }
    *resize = (Resize){sizes, count};
    return true;
}

bool parse_crop(const char *text, Crop *crop, Error *error)
{
    *crop = (Crop){0};
    bool valid =
        scan_whole(&text, &crop->width) && skip(&text, "xX") && scan_whole(&text, &crop->height);
    if (valid && skip(&text, "+")) {
        crop->has_offsets = true;
        valid = scan_whole(&text, &crop->x) && skip(&text, "+") && scan_whole(&text, &crop->y);
    }
    if (!valid || *text != '\0')
        return FAIL(error, "expected W:H, WxH or WxH+X+Y, with offsets of 0 or more");
    if (crop->x > MAX_SIDE || crop->y > MAX_SIDE)
        return FAIL(error, "an offset is over the limit of %zu", MAX_SIDE);
    return check_side(crop->width, error) && check_side(crop->height, error);
}

bool parse_aspect(const char *text, Aspect *aspect, Error *error)
{
    return (scan_real(&text, &aspect->width) && skip(&text, ":") &&
            parse_real(text, &aspect->height) && fmin(aspect->width, aspect->height) >= FLT_MIN) ||
           FAIL(error, "expected W:H with both above 0, as in 16:9");
}

bool parse_element(const char *text, Element *element, Error *error)
{
    size_t width = 0;
    size_t height = 0;
    if (strncasecmp(text, "disk:", 5) == 0) {
        if (!parse_whole(text + 5, 0, MAX_DISK_RADIUS, &width))
            return FAIL(error, "expected disk:R with a whole R from 0 to %d", MAX_DISK_RADIUS);
        *element = (Element){2 * (int)width + 1, 2 * (int)width + 1, true};
        return true;
    }
    bool valid = scan_whole(&text, &width);
    height = width;
    valid = valid && (!skip(&text, "xX") || scan_whole(&text, &height)) && *text == '\0';
    if (!valid || width % 2 == 0 || height % 2 == 0 || size_max(width, height) > MAX_BOX)
        return FAIL(error, "expected N, WxH or disk:R, with sides that are odd and at most %d",
                    MAX_BOX);
    *element = (Element){(int)width, (int)height, false};
    return true;
}

bool scan_quantity(const char **text, Quantity *quantity)
{
    if (!scan_real(text, &quantity->value))
        return false;
    quantity->is_percent = skip(text, "%");
    return true;
}

bool parse_percent(const char *text, double *percent)
{
    return scan_real(&text, percent) && strcmp(text, "%") == 0 && *percent >= 0 && *percent <= 100;
}

bool parse_levels(const char *text, Levels *levels, Error *error)
{
    levels->gamma = 1;
    if (!scan_quantity(&text, &levels->black) || !skip(&text, ",") ||
        !scan_quantity(&text, &levels->white) ||
        (*text != '\0' && !(skip(&text, ",") && parse_real(text, &levels->gamma))))
        return FAIL(error,
                    "expected BLACK,WHITE or BLACK,WHITE,GAMMA, as in 16,235 or 5%%,95%%,1.2");
    if (levels->black.value == levels->white.value &&
        (levels->black.is_percent == levels->white.is_percent || levels->black.value == 0))
        return FAIL(error, "expected BLACK and WHITE to differ");
    return levels->gamma >= FLT_MIN || FAIL(error, "expected a GAMMA above 0");
}

/* CSS's basic colours. */
static const struct {
    const char *name, *digits;
} COLOURS[] = {
    {"white", "#fff"},
    {"silver", "#c0c0c0"},
    {"gray", "#808080"},
    {"black", "#000"},
    {"red", "#f00"},
    {"maroon", "#800000"},
    {"yellow", "#ff0"},
    {"olive", "#808000"},
    {"lime", "#0f0"},
    {"green", "#008000"},
    {"aqua", "#0ff"},
    {"teal", "#008080"},
    {"blue", "#00f"},
    {"navy", "#000080"},
    {"fuchsia", "#f0f"},
    {"purple", "#800080"},
    {"transparent", "#00000000"},
};

bool is_word(const char *text, const char *word)
{
    if (strncasecmp(text, "grey", 4) == 0 && strncmp(word, "gray", 4) == 0)
        return strcasecmp(text + 4, word + 4) == 0;
    return strcasecmp(text, word) == 0;
}

static bool refuse_colour(Error *error)
{
    error_set(error, "expected #rgb, #rrggbb, #rrggbbaa");
    for (size_t i = 0; i < COUNT_OF(COLOURS); i++)
        error_set(error, "%s%s %s", error->text, i + 1 < COUNT_OF(COLOURS) ? "," : " or",
                  COLOURS[i].name);
    return false;
}

bool parse_colour(const char *text, uint8_t rgba[4], Error *error)
{
    for (size_t i = 0; i < COUNT_OF(COLOURS); i++)
        if (is_word(text, COLOURS[i].name))
            text = COLOURS[i].digits;

    size_t digits = skip(&text, "#") ? strspn(text, DIGITS "abcdefABCDEF") : 0;
    if ((digits != 3 && digits != 6 && digits != 8) || text[digits] != '\0')
        return refuse_colour(error);

    size_t width = digits == 3 ? 1 : 2;
    rgba[3] = UINT8_MAX;
    for (size_t i = 0; i < digits / width; i++) {
        const char pair[] = {text[i * width], text[i * width + width - 1], '\0'};
        rgba[i] = (uint8_t)strtoul(pair, NULL, 16);
    }
    return true;
}
