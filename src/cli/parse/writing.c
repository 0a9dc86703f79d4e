#include "cli/parse/writing.h"

#include <stdio.h>
#include <strings.h>

#include "cli/parse/number.h"

typedef struct ListItem {
    char text[32];
} ListItem;

/* Takes what precedes the next comma. `*rest` becomes NULL after the last item. */
static ListItem next_item(const char **rest)
{
    ListItem item = {""};
    size_t length = strcspn(*rest, ",");
    if (length < sizeof item.text)
        memcpy(item.text, *rest, length);
    *rest = (*rest)[length] ? *rest + length + 1 : NULL;
    return item;
}

bool take_formats(Draft *draft, const Argument *argument, Error *error)
{
    OutputSettings *outputs = &draft->command.batch.outputs;
    outputs->format_count = 0;
    for (const char *rest = argument->text; rest;) {
        const Format *format = format_from_name(next_item(&rest).text);
        if (!format)
            return FAIL(error, "expected %s", format_list(LIST_NAMES).text);
        for (size_t i = 0; i < outputs->format_count; i++)
            if (outputs->formats[i] == format)
                return FAIL(error, "expected each format once, but %s is there twice",
                            format->name);
        ASSERT(outputs->format_count < MAX_FORMATS);
        outputs->formats[outputs->format_count++] = format;
    }
    return true;
}

static bool take_quality(BatchSettings *batch, ListItem item, Error *error)
{
    char *equals = strchr(item.text, '=');
    size_t quality = 0;
    if (strcasecmp(item.text, "keep") == 0 || strcasecmp(item.text, "jpeg=keep") == 0) {
        batch->keeps_tables = true;
        return true;
    }
    if (!parse_whole(equals ? equals + 1 : item.text, 1, 100, &quality))
        return FAIL(error,
                    "expected a whole number from 1 to 100, keep, or a list as jpeg=85,webp=75");
    if (!equals) {
        batch->write.quality = (int)quality;
        return true;
    }
    *equals = '\0';
    const Format *format = format_from_name(item.text);
    if (!format || !format->has_quality)
        return FAIL(error, "expected a format that has a quality, not '%s'", item.text);
    FormatQuality *slot = batch->qualities;
    while (slot->format && slot->format != format)
        slot++;
    *slot = (FormatQuality){format, (int)quality};
    return true;
}

bool take_qualities(Draft *draft, const Argument *argument, Error *error)
{
    size_t bare_numbers = 0;
    draft->command.batch.keeps_tables = false;
    for (const char *rest = argument->text; rest;) {
        ListItem item = next_item(&rest);
        if (!strchr(item.text, '=') && bare_numbers++ > 0)
            return FAIL(error, "expected each quality with its format, as jpeg=85,webp=75");
        if (!take_quality(&draft->command.batch, item, error))
            return false;
    }
    return true;
}

bool take_compression(Draft *draft, const Argument *argument, Error *error)
{
    static const Choice METHODS[] = {
        {"none", TIFF_METHOD_NONE},
        {"lzw", TIFF_METHOD_LZW},
        {"deflate", TIFF_METHOD_DEFLATE},
        {"zstd", TIFF_METHOD_ZSTD},
        {"jpeg", TIFF_METHOD_JPEG},
        {"g4", TIFF_METHOD_G4},
        {0},
    };
    WriteSettings *write = &draft->command.batch.write;
    size_t level = 0;
    if (parse_whole(argument->text, 0, 9, &level)) {
        write->compression = (int)level;
        return true;
    }
    for (const Choice *method = METHODS; method->name; method++) {
        if (strcasecmp(method->name, argument->text) == 0) {
            write->tiff_method = (TiffMethod)method->value;
            return true;
        }
    }
    list_choices(METHODS, error->text, sizeof error->text);
    return FAIL(error, "expected a whole number from 0 to 9, %s", error->text);
}

bool take_depth(Draft *draft, const Argument *argument, Error *error)
{
    BatchSettings *batch = &draft->command.batch;
    batch->is_bilevel = argument->value == DEPTH_BILEVEL;
    batch->type = batch->is_bilevel ? SAMPLE_U8 : (SampleType)argument->value;
    return true;
}

bool take_colours(Draft *draft, const Argument *argument, Error *error)
{
    size_t colours = 0;
    if (!parse_whole(argument->text, 2, MAX_COLOURS, &colours))
        return FAIL(error, "expected a whole number from 2 to %d", MAX_COLOURS);
    draft->command.batch.write.colours = (int)colours;
    return true;
}

bool take_max_bytes(Draft *draft, const Argument *argument, Error *error)
{
    static const Choice UNITS[] = {{"", 1},        {"k", 1000},     {"kB", 1000},
                                   {"M", 1000000}, {"MB", 1000000}, {0}};
    const char *rest = argument->text;
    double number = 0;
    bool has_number = scan_real(&rest, &number);
    for (const Choice *unit = UNITS; has_number && unit->name; unit++) {
        double bytes = number * unit->value;
        if (strcasecmp(rest, unit->name) != 0 || bytes < 1 || bytes > 1e15)
            continue;
        draft->command.batch.write.max_bytes = (size_t)(bytes + 1e-6);
        return true;
    }
    return FAIL(error, "expected a number of bytes, as 50000, 200k or 1.5M");
}

bool take_min_size(Draft *draft, const Argument *argument, Error *error)
{
    BatchSettings *batch = &draft->command.batch;
    const char *rest = argument->text;
    return (scan_whole(&rest, &batch->least_width) && (*rest == 'x' || *rest == 'X') &&
            parse_whole(rest + 1, 0, SIZE_MAX, &batch->least_height)) ||
           FAIL(error, "expected WxH, as 256x256");
}
