#include "cli/parse/metadata.h"

#include <string.h>

#include "cli/parse/number.h"

enum { MAX_DPI = 65535 }; /* all that JPEG holds */

static const Choice GROUPS[] = {
    {"all", METADATA_ALL},
    {"none", 0},
    {"icc", METADATA_ICC},
    {"exif", METADATA_EXIF},
    {"gps", METADATA_GPS},
    {"xmp", METADATA_XMP},
    {"iptc", METADATA_IPTC},
    {"text", METADATA_TEXT},
    {"density", METADATA_DENSITY},
    {"copyright", METADATA_COPYRIGHT},
    {0},
};

bool take_metadata(Draft *draft, const Argument *argument, Error *error)
{
    WriteSettings *write = &draft->command.batch.write;
    write->metadata = write->metadata_removed = 0;
    draft->sets_metadata = argument->text[0] != '-' && argument->text[0] != '+';
    for (const char *word = argument->text;; word++) {
        bool removes = *word == '-';
        word += removes || *word == '+';
        ByteRange name = {(const uint8_t *)word, strcspn(word, ",")};
        const Choice *group = GROUPS;
        while (group->name && !range_is(name, group->name))
            group++;
        if (!group->name) {
            char choices[128];
            list_choices(GROUPS, choices, sizeof choices);
            return FAIL(error, "expected %s, or a list such as icc,copyright or all,-gps", choices);
        }
        unsigned bits = (unsigned)group->value;
        write->metadata = removes ? write->metadata & ~bits : write->metadata | bits;
        write->metadata_removed =
            removes ? write->metadata_removed | bits : write->metadata_removed & ~bits;
        /* After "-all" or "none", the list starts afresh. */
        if (bits == (removes ? METADATA_ALL : 0)) {
            write->metadata = write->metadata_removed = 0;
            draft->sets_metadata = true;
        }
        word += name.size;
        if (*word == '\0')
            return true;
    }
}

bool take_dpi(Draft *draft, const Argument *argument, Error *error)
{
    WriteSettings *write = &draft->command.batch.write;
    write->dpi = 0;
    write->scales_density = strcmp(argument->text, "scale") == 0;
    return write->scales_density ||
           (parse_real(argument->text, &write->dpi) && write->dpi >= 1 && write->dpi <= MAX_DPI) ||
           FAIL(error, "expected a number from 1 to %d, or scale", MAX_DPI);
}
