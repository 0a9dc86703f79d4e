/* Sizes, crops and colours: what is accepted is within the limits. Also the escaping of names. */
#include <stdlib.h>
#include <string.h>

#include "cli/escape.h"
#include "cli/parse/values.h"
#include "fuzz.h"

static void try_sizes(const char *text)
{
    Resize resize;
    Error error;
    if (!parse_sizes(text, &resize, &error))
        return;
    for (size_t i = 0; i < resize.count; i++) {
        const Size *size = &resize.sizes[i];
        require((size->percent > 0) != (size->width > 0 || size->height > 0));
        require(size->width <= MAX_SIDE && size->height <= MAX_SIDE);
        require(strstr(text, size->text) != NULL);
    }
    free(resize.sizes);
}

static void try_escaping(void (*put)(const char *, FILE *), const char *text)
{
    char *escaped = NULL;
    size_t length = 0;
    FILE *file = open_memstream(&escaped, &length);
    require(file != NULL);
    put(text, file);
    require(fclose(file) == 0 && length >= strlen(text));
    for (size_t i = 0; i < length; i++)
        require((uint8_t)escaped[i] >= ' ' && escaped[i] != '\x7f');
    free(escaped);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    if (!text)
        return 0;
    Error error;
    Crop crop;
    uint8_t rgba[4];
    try_sizes(text);
    if (parse_crop(text, &crop, &error))
        require(crop.width > 0 && crop.height > 0 && crop.x + crop.width <= 2 * MAX_SIDE &&
                crop.y + crop.height <= 2 * MAX_SIDE);
    if (parse_colour(text, rgba, &error))
        require(strlen(text) <= strlen("transparent"));
    try_escaping(put_escaped, text);
    try_escaping(put_json_string, text);
    free(text);
    return 0;
}
