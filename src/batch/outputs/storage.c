#include "batch/outputs/storage.h"

#include "batch/outputs/layout.h"

static bool is_variant_of(const Format *format, const Format *family)
{
    return format && format->family == family;
}

/* NULL leaves it to the input. */
static const Format *requested_format(const Format *asked, const char *extension)
{
    const Format *named = format_from_name(extension);
    return !asked || is_variant_of(named, asked) ? named : asked;
}

static bool is_tiff_by(const BatchSettings *settings, const Format *format, TiffMethod method)
{
    return settings->write.tiff_method == method && format == format_from_name("tiff");
}

static bool holds_layout(const BatchSettings *settings, const Format *format, Error *error)
{
    if (settings->is_bilevel && !format->holds_bilevel)
        return FAIL(error, "--depth: %s cannot hold '1'; png, pbm and tiff can", format->name);
    if (settings->has_type && !settings->is_bilevel && format->is_always_bilevel)
        return FAIL(error, "--depth: %s holds only '1'", format->name);
    if (settings->is_bilevel && settings->channels > 1)
        return FAIL(error, "--depth: an image of 1 bit has no --channels but gray");
    if (is_tiff_by(settings, format, TIFF_METHOD_G4) && !settings->is_bilevel)
        return FAIL(error, "--compression: g4 needs --depth 1");
    if (is_tiff_by(settings, format, TIFF_METHOD_JPEG) &&
        (settings->is_bilevel || settings->keeps_palette || settings->type != SAMPLE_U8 ||
         (settings->channels > 0 && channels_have_alpha(settings->channels))))
        return FAIL(error, "--compression: jpeg holds only gray and rgb of 8 bits");
    return true;
}

/* A palette applies to the formats that have one, but it is a mistake if none of them does. */
static bool check_palette(const BatchSettings *settings, const Format *const *formats, size_t count,
                          Error *error)
{
    bool quantises = count == 0;
    for (size_t i = 0; i < count; i++) {
        quantises |= formats[i]->quantises;
        if (settings->keeps_palette && !formats[i]->holds_indices)
            return FAIL(error, "--keep-palette: %s cannot hold indices", formats[i]->name);
    }
    if (settings->write.colours > 0 && !quantises)
        return FAIL(error, "--colors: %s is written without a palette", formats[0]->name);
    if (settings->write.colours > 0 && (settings->is_bilevel || settings->type != SAMPLE_U8))
        return FAIL(error, "--colors: a palette has no --depth but 8");
    return !settings->keeps_palette || recipe_keeps_indices(&settings->recipe, error);
}

static bool holds_request(const BatchSettings *settings, const Format *format, Error *error)
{
    static const char *const depths[] = {"8", "16", "float"};
    static const char *const channels[] = {NULL, "gray", "graya", "rgb", "rgba"};
    if (!format_check_writable(format, error) || !holds_layout(settings, format, error))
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
    const Format *formats[MAX_FORMATS];
    size_t count = 0;
    for (; count < batch_format_count(settings); count++) {
        formats[count] = requested_format(settings->outputs.formats[count], extension);
        if (!formats[count])
            break;
        if (!holds_request(settings, formats[count], error))
            return false;
    }
    if (count == 0 && *extension != '\0')
        return FAIL(error, "%s: unknown extension '.%s'; expected %s, or a --format",
                    settings->outputs.target, extension, format_list(LIST_EXTENSIONS).text);
    return check_palette(settings, formats, count, error);
}

static const Format *choose_format(const BatchSettings *settings, const Format *input,
                                   const Format *asked, const char *name)
{
    const Format *format = requested_format(asked, path_extension(name));
    /* A file that is replaced keeps its format, even if its extension is wrong. */
    bool keeps = settings->outputs.destination == DESTINATION_IN_PLACE && !asked &&
                 !is_variant_of(format, input);
    /* Until these formats were written, an extension from the input's name meant nothing. */
    const char *target = settings->outputs.target;
    keeps |= format && format->is_recent && !asked &&
             (settings->outputs.destination == DESTINATION_DIRECTORY ||
              (target && format_from_name(path_extension(target)) != format));
    return keeps || !format ? format_for_output(input) : format;
}

static bool needs_srgb(const BatchSettings *settings, const Reader *reader, const Storage *storage)
{
    if (settings->to_srgb || !(settings->write.metadata & METADATA_ICC))
        return true;
    bool has_palette =
        storage->as_indices || (storage->format->quantises && storage->write.colours > 0);
    return settings->recipe.compat == COMPAT_NONE && !storage->format->keeps_units &&
           ((has_palette && reader_profile_is_lost(reader, storage->format, 3)) ||
            (!storage->as_indices &&
             reader_profile_is_lost(reader, storage->format, storage->channels)));
}

static WriteSettings write_settings_for(const BatchSettings *settings, const Format *format)
{
    WriteSettings write = settings->write;
    for (size_t i = 0; i < MAX_FORMATS; i++)
        if (settings->qualities[i].format == format)
            write.quality = settings->qualities[i].quality;
    return write;
}

static void keep_tables(const Header *header, WriteSettings *write)
{
    if (!header->tables)
        return;
    write->tables = *header->tables;
    if (write->subsampling.x == 0)
        write->subsampling = header->tables->subsampling;
}

static bool keeps_layout_in_place(const BatchSettings *settings)
{
    return settings->outputs.destination == DESTINATION_IN_PLACE && !settings->has_type &&
           settings->channels == 0 && settings->write.colours == 0 &&
           settings->write.tiff_method != TIFF_METHOD_JPEG &&
           recipe_only_moves_pixels(&settings->recipe);
}

bool storage_choose(const BatchSettings *settings, const Reader *reader, const Format *asked,
                    const char *name, Storage *storage, Error *error)
{
    const Header *header = reader_header(reader);
    const Format *format = choose_format(settings, header->format, asked, name);
    if (!holds_request(settings, format, error))
        return false;
    bool is_bilevel = settings->is_bilevel || format->is_always_bilevel;
    bool is_tiff_jpeg = is_tiff_by(settings, format, TIFF_METHOD_JPEG);
    int channels = is_bilevel ? 1 : settings->channels;
    if (channels == 0) {
        bool holds_alpha = !is_tiff_jpeg && channels_have_alpha(format_nearest_channels(format, 4));
        channels = recipe_output_channels(&settings->recipe, header->shape.channels, holds_alpha);
    }
    SampleType type = settings->has_type ? settings->type : header->shape.type;
    if (is_bilevel || is_tiff_jpeg || (format->quantises && settings->write.colours > 0))
        type = SAMPLE_U8;
    *storage = (Storage){
        .format = format,
        .type = format_nearest_type(format, type),
        .channels = format_nearest_channels(format, channels),
        .is_bilevel = is_bilevel,
        .write = write_settings_for(settings, format),
    };
    storage->write.lossless |=
        format == header->format && reader_metadata(reader)->is_lossless &&
        (!format->is_recent || settings->outputs.destination == DESTINATION_IN_PLACE);
    if (settings->keeps_tables && format == header->format)
        keep_tables(header, &storage->write);
    if ((settings->keeps_palette && header->palette.count > 0) ||
        (format == header->format && keeps_layout_in_place(settings)))
        storage_keep_layout(reader, storage);
    storage->to_srgb = needs_srgb(settings, reader, storage);
    return true;
}
