#include "batch/storage.h"

static bool is_variant_of(const Format *format, const Format *family)
{
    return format && format->family == family;
}

/* NULL leaves it to the input. */
static const Format *requested_format(const BatchSettings *settings, const char *extension)
{
    const Format *named = format_from_name(extension);
    if (!settings->outputs.format || is_variant_of(named, settings->outputs.format))
        return named;
    return settings->outputs.format;
}

static bool holds_request(const BatchSettings *settings, const Format *format, Error *error)
{
    static const char *const depths[] = {"8", "16", "float"};
    static const char *const channels[] = {NULL, "gray", "graya", "rgb", "rgba"};
    if (!format_check_writable(format, error))
        return false;
    SampleType type = format_nearest_type(format, settings->type);
    if (settings->has_type && type != settings->type)
        return FAIL(error, "--depth: %s cannot hold '%s'; the nearest is %s", format->name,
                    depths[settings->type], depths[type]);
    if (settings->channels == 0)
        return true;
    int nearest = format_nearest_channels(format, settings->channels);
    return nearest == settings->channels ||
           FAIL(error, "--channels: %s cannot hold '%s'; the nearest is %s", format->name,
                channels[settings->channels], channels[nearest]);
}

bool storage_check(const BatchSettings *settings, const Naming *naming, Error *error)
{
    const char *extension = naming_fixed_extension(naming);
    const Format *format = requested_format(settings, extension);
    if (format)
        return holds_request(settings, format, error);
    return *extension == '\0' ||
           FAIL(error, "%s: unknown extension '.%s'; expected %s, or a --format",
                settings->outputs.target, extension, format_list(LIST_EXTENSIONS).text);
}

static const Format *choose_format(const BatchSettings *settings, const Format *input,
                                   const char *name)
{
    const Format *format = requested_format(settings, path_extension(name));
    /* A file that is replaced keeps its format, even if its extension is wrong. */
    bool keeps = settings->outputs.destination == DESTINATION_IN_PLACE &&
                 !settings->outputs.format && !is_variant_of(format, input);
    return keeps || !format ? input : format;
}

static bool needs_srgb(const BatchSettings *settings, const Reader *reader, const Storage *storage)
{
    if (settings->to_srgb || !(settings->write.metadata & METADATA_ICC))
        return true;
    return settings->recipe.compat == COMPAT_NONE && !storage->format->keeps_units &&
           reader_profile_is_lost(reader, storage->format, storage->channels);
}

bool storage_choose(const BatchSettings *settings, const Reader *reader, const char *name,
                    Storage *storage, Error *error)
{
    const Header *header = reader_header(reader);
    const Format *format = choose_format(settings, header->format, name);
    if (!holds_request(settings, format, error))
        return false;
    int channels = settings->channels;
    if (channels == 0) {
        bool holds_alpha = channels_have_alpha(format_nearest_channels(format, 4));
        channels = recipe_output_channels(&settings->recipe, header->shape.channels, holds_alpha);
    }
    SampleType type = settings->has_type ? settings->type : header->shape.type;
    *storage = (Storage){
        .format = format,
        .type = format_nearest_type(format, type),
        .channels = format_nearest_channels(format, channels),
    };
    storage->to_srgb = needs_srgb(settings, reader, storage);
    return true;
}
